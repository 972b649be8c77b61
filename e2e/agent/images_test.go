package agent_test

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/png"
	"net/http"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/testenv"
)

// picture saves a PNG under a name, and returns it in base64.
func (s *session) picture(name string) string {
	var file bytes.Buffer
	if err := png.Encode(&file, image.NewGray(image.Rect(0, 0, len(name), 2))); err != nil {
		s.t.Fatal(err)
	}
	s.Write(name, file.String())
	return base64.StdEncoding.EncodeToString(file.Bytes())
}

// carries reports whether a request has a PNG in the form of its API.
func (s *session) carries(i int, picture string) bool {
	return strings.Contains(s.request(i).body, map[string]string{
		"anthropic": `{"data":"` + picture + `","media_type":"image/png","type":"base64"}`,
		"openai":    `"image_url":{"url":"data:image/png;base64,` + picture + `"}`,
	}[s.api])
}

func TestReadShowsAnImage(t *testing.T) {
	bothAPIs(t, func(t *testing.T, s *session) {
		picture := s.picture("misnamed.jpg")
		s.Write("archive.zip", "PK\x03\x04\x00")
		expect(t, s.try(unasked, read("misnamed.jpg"), read("archive.zip")), "image/png", "Error: nor a PNG")
		if !s.carries(1, picture) {
			t.Errorf("no image in %s", s.request(1).body)
		}
	})
}

func TestAModelThatTakesNoImagesGoesOnWithout(t *testing.T) {
	bothAPIs(t, func(t *testing.T, s *session) {
		picture := s.picture("a.png")
		for _, no := range []turn{
			refusal("this model does not support image input"),
			refusal("unknown variant `image_url`, expected `text`"),
			refusal("messages[3].content must be a string"),
			{status: http.StatusNotFound, text: "No endpoints found that support image input"},
		} {
			s.play(use(read("a.png")), no, use(read("a.png")), say("done"))
			r := s.Run("run", "hi")
			testenv.Contains(t, r.Stdout+r.Stderr, "done", "going on without images")
			testenv.Lacks(t, s.request(2).body+s.request(3).body, picture)
			expect(t, s.request(3).results, "takes no images", "takes no images")
		}
	})
}

func TestARefusedImageDoesNotCostTheNext(t *testing.T) {
	bothAPIs(t, func(t *testing.T, s *session) {
		bad, good := s.picture("bad.png"), s.picture("good.png")
		for _, reason := range []string{"Could not process image", "Invalid API parameter"} {
			s.play(use(read("bad.png")), refusal(reason), use(read("good.png")), say("done"))
			s.OK("run", "hi")
			expect(t, s.request(3).results, reason, "image/png")
			if s.carries(3, bad) || !s.carries(3, good) {
				t.Errorf("after %q: %s", reason, s.request(3).body)
			}
		}
	})
}

func TestImagesForAServerThatLetsOnlyTheModelFollowATool(t *testing.T) {
	t.Parallel()
	s := newSession(t, "openai")
	picture := s.picture("a.png")
	s.play(use(read("a.png")), refusal("Unexpected role 'user' after role 'tool'"), say("done"))
	s.OK("run", "hi")
	if !s.carries(2, picture) || len(s.request(2).replies()) != 2 {
		t.Errorf("got %s", s.request(2).body)
	}
}

func TestAServersImagesReachTheModel(t *testing.T) {
	bothAPIs(t, func(t *testing.T, s *session) {
		s.configure(nil, object{"mcpServers": object{"fake": testenv.Fake(t)}})
		shot, embedded := s.picture("shot"), s.picture("embedded")
		result := encode(object{"content": []object{
			{"type": "image", "mimeType": "image/jpeg", "data": shot},
			{"type": "resource", "resource": object{"uri": "fake://picture", "mimeType": "image/png", "blob": embedded}},
			{"type": "image", "mimeType": "image/svg+xml", "data": "PHN2Zy8+"},
		}})
		results := s.try(approved, tool("capability_call", object{"name": "fake__raw", "arguments": object{"result": result}}))
		expect(t, results, "[image: image/svg+xml]")
		if !s.carries(1, shot) || !s.carries(1, embedded) || strings.Contains(s.request(1).body, "base64,PHN2Zy8+") {
			t.Errorf("got %s", s.request(1).body)
		}
	})
}
