package llm

import (
	"encoding/base64"
	"net/http"
	"slices"
)

// MaxImage is the size in bytes of the largest image that any provider takes.
const MaxImage = 20 << 20

// An Image is the content of a picture's file.
type Image []byte

// MediaType goes by the content: servers mislabel their images, and providers refuse that.
func (i Image) MediaType() string { return http.DetectContentType(i) }

// Sendable reports whether providers take an image of this format and size.
func (i Image) Sendable() bool {
	formats := []string{"image/png", "image/jpeg", "image/gif", "image/webp"}
	return len(i) <= MaxImage && slices.Contains(formats, i.MediaType())
}

func (i Image) base64() string { return base64.StdEncoding.EncodeToString(i) }

// HasImages reports whether any of the message's results has an image.
func (m Message) HasImages() bool {
	return slices.ContainsFunc(m.Results, func(r Result) bool { return len(r.Images) > 0 })
}
