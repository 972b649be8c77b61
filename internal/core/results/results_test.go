package results

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/testenv"
)

type object = map[string]any

func shelf(t testing.TB) Shelf { return Shelf{Dir: t.TempDir(), Owner: "one", Limit: 4000} }

func textResult(text string) json.RawMessage {
	return wire.Encode(object{"content": []any{object{"type": "text", "text": text}}})
}

var idPattern = regexp.MustCompile(`id\W+([a-z2-7]{12})\b`)

// shorten returns the shortened result, and the ids in it.
func shorten(t testing.TB, s Shelf, result json.RawMessage, typed bool) (short json.RawMessage, ids []string) {
	t.Helper()
	short, err := s.Shorten(result, typed)
	if err != nil || !json.Valid(short) {
		t.Fatalf("%v: %s", err, short)
	}
	for _, match := range idPattern.FindAllSubmatch(short, -1) {
		ids = append(ids, string(match[1]))
	}
	return short, ids
}

func noticeOf(result json.RawMessage) string { return wire.View(result).Get("content.0.text").Str }

func read(t testing.TB, s Shelf, arguments object) string {
	answer, err := s.Read(t.Context(), wire.Encode(arguments))
	if err != nil {
		return "error: " + err.Error()
	}
	return answer
}

func logOf(lines int) string {
	var log strings.Builder
	for i := 1; i <= lines; i++ {
		level := "INFO"
		if i%100 == 0 {
			level = "ERROR"
		}
		fmt.Fprintf(&log, "[%s] request %d took %d ms\r\n", level, i, i%97)
	}
	return log.String()
}

func ordersOf(count int) string {
	var orders []string
	for i := range count {
		orders = append(orders, fmt.Sprintf(`{"id":%d,"customer":"customer %d","total":%d}`, 9007199254740993+i, i, i%50))
	}
	return `{"orders":[` + strings.Join(orders, ",") + `],"next":"abc"}`
}

func TestOnlyTextIsSetAside(t *testing.T) {
	s, log := shelf(t), logOf(1000)
	image := `{"type":"image","data":"` + strings.Repeat("QUJD", 5000) + `","mimeType":"image/png"}`
	alone := json.RawMessage(`{"content":[` + image + `, {"type":"text","text":"short"}]}`)
	if short, _ := shorten(t, s, alone, false); string(short) != string(alone) {
		t.Error("a result whose text fits was changed")
	}

	structured := `"structuredContent":{"content":` + string(wire.Quote(log)) + `}`
	result := fmt.Appendf(nil, `{"content":[%s,{"type":"text","text":%s},{"type":"text","text":"next page: 2"}],%s,"isError":true,"_meta":{"n":9007199254740993}}`,
		image, wire.Quote(log), structured)
	short, ids := shorten(t, s, result, true)
	testenv.Contains(t, string(short), `{"content":[`+image+`,{"type":"text","text":"This result has`, `"next page: 2"}],`+structured, `"isError":true,"_meta":{"n":9007199254740993}`)
	if len(ids) != 1 {
		t.Errorf("ids: %q", ids)
	}

	short, ids = shorten(t, s, result, false)
	testenv.Lacks(t, string(short), "structuredContent")
	if saved := Saving(result, short); saved < len(log)/2 || saved > len(wire.Quote(log)) {
		t.Errorf("a text of %d bytes, sent twice, saves %d", len(log), saved)
	}
	if got := read(t, s, object{"id": ids[1], "jq": ".content | length"}); got != strconv.Itoa(len(log)) {
		t.Errorf("the structured form has %s bytes", got)
	}
}

func TestNoticeGivesTheShape(t *testing.T) {
	for text, want := range map[string]string{
		ordersOf(500): `It is JSON: {"orders": [500 items like {"id": 9007199254740993, "customer": "customer 0", "total": 0}], "next": "abc"}`,
		logOf(1000):   "It is 1000 lines of text",
		strings.Repeat(`{"level":"info","message":"a line of the log"}`+"\n", 300):                      `It is 300 lines of JSON, which jq reads as one list. The first: {"level": "info"`,
		"# One\n" + logOf(200) + "  - heading \"Two\" [ref=e1]\n- heading [ref=e2]:\n  - code: Three\n": fmt.Sprintf("0 # One\n%d \"Two\"\n%d Three", 6+len(logOf(200)), 33+len(logOf(200))),
		strings.Repeat("[", 1<<20): "It is 1 line of text",
	} {
		short, _ := shorten(t, shelf(t), textResult(text), false)
		testenv.Contains(t, noticeOf(short), want, strconv.Itoa(len(text))+" bytes", text[:100])
	}
}

func TestPagesAddUpToTheWhole(t *testing.T) {
	s := shelf(t)
	s.Limit = 1500
	footer := regexp.MustCompile(`\n\[bytes \d+ to (?:the end.*|.*"offset": (\d+))\]$`)
	testenv.Property(t, func(rt *rapid.T) {
		piece := rapid.StringOfN(rapid.RuneFrom([]rune("a\n\"{}[]#é漢😀 \\")), 1, 30, -1).Draw(rt, "piece")
		text := strings.Repeat(piece, 1+2000/len(piece))
		short, ids := shorten(t, s, textResult(text), false)
		if len(noticeOf(short)) > s.Limit {
			rt.Fatalf("the notice has %d bytes", len(noticeOf(short)))
		}
		limit := rapid.IntRange(0, 3000).Draw(rt, "limit")
		var whole strings.Builder
		for offset := "0"; offset != ""; {
			page := read(t, s, object{"id": ids[0], "offset": offset, "limit": limit})
			end := footer.FindStringSubmatch(page)
			if end == nil || !utf8.ValidString(page) || len(page)-len(end[0]) > s.Limit {
				rt.Fatalf("page: %q", page)
			}
			whole.WriteString(strings.TrimSuffix(page, end[0]))
			offset = end[1]
		}
		if whole.String() != text {
			rt.Fatalf("the pages give %q", whole.String())
		}
	})
}

func TestGrepAndJQ(t *testing.T) {
	log, orders := logOf(1000), ordersOf(500)
	at := func(part string) int { return strings.Index(log, part) }
	for _, test := range []struct {
		text string
		r    request
		want string
	}{
		{log, request{Grep: "[ERROR]"}, fmt.Sprintf("10 matching lines, as line@offset:\n100@%d: [ERROR] request 100 took 3 ms\n", at("[ERROR]"))},
		{log, request{Grep: "error|nothing"}, "10 matching lines"},
		{log, request{Grep: "Error"}, "No line matches."},
		{log, request{Grep: `took 96 ms$`}, "10 matching lines"},
		{log, request{Grep: "request 7 ", Context: 1}, fmt.Sprintf(":\n6@%d: [INFO] request 6 took 6 ms\n7@", at("[INFO] request 6 "))},
		{log, request{Grep: "ERROR", Limit: 100}, fmt.Sprintf(`"offset": %d]`, at("[ERROR] request 300"))},
		{log, request{Grep: "ERROR", Offset: at("[ERROR] request 300")}, "8 matching lines"},
		{"ÉCOLE (\n", request{Grep: "école ("}, "1@0: ÉCOLE ("},
		{orders, request{Grep: `customer 4\d\d"`}, "1 matching line (100 matches)"},
		{orders, request{Grep: `customer 250"`}, `{"id":9007199254741243,"customer":"customer 250","total":0}`},
		{orders, request{Grep: `customer 4\d\d"`, Offset: -200}, "1 matching line (3 matches)"},
		{strings.Repeat("x", 3*maxLineMatches), request{Grep: "x"}, "at least 100000 matches"},
		{orders, request{JQ: ".orders[0].id, .next"}, "9007199254740993\nabc"},
		{orders, request{JQ: "[.orders[].total] | add"}, "12250"},
		{orders, request{JQ: "repeat(1)", Limit: 100}, `"offset": 100]`},
		{orders, request{JQ: ".orders[].customer", Offset: -12}, "customer 499"},
		{orders, request{JQ: "env, $ENV"}, "{}\n{}"},
		{orders, request{JQ: ".orders.id"}, "error: jq: expected an object"},
		{orders, request{JQ: `include "x"; .`}, "error: jq: cannot load module"},
		{log, request{JQ: `map(select(test("ERROR"))) | length`}, "10"},
		{"{\"a\":1}\n\n{\"a\":2}\n", request{JQ: "map(.a) | add"}, "3"},
	} {
		if test.r.Limit == 0 {
			test.r.Limit = 4000
		}
		run := jq
		if test.r.Grep != "" {
			run = grep
		}
		got, err := run(test.text, test.r)
		if err != nil {
			got = "error: " + err.Error()
		}
		if !strings.Contains(got, test.want) || len(got) > test.r.Limit+200 {
			t.Errorf("%+v gave\n%s\nwant %s", test.r, got, test.want)
		}
	}
}

func TestGreedyFilterIsStopped(t *testing.T) {
	if testing.Short() {
		t.Skip("takes a gigabyte")
	}
	s := shelf(t)
	_, ids := shorten(t, s, textResult(logOf(1000)), false)
	testenv.Contains(t, read(t, s, object{"id": ids[0], "jq": `"x" * 1200000000 | explode | length`}), "error: stopped")
	testenv.Contains(t, read(t, s, object{"id": ids[0], "grep": "ERROR"}), "10 matching lines")
}

func TestResultIsPrivateUntilItExpires(t *testing.T) {
	s := shelf(t)
	_, ids := shorten(t, s, textResult(logOf(1000)), false)
	other := Shelf{Dir: s.Dir, Owner: "two", Limit: s.Limit}
	testenv.Contains(t, read(t, other, object{"id": ids[0]}), "was not kept for you")
	testenv.Contains(t, read(t, other, object{"id": "/../" + filepath.Base(s.path(ids[0]))}), `"id" must be`)
	testenv.Contains(t, read(t, s, object{"id": ids[0], "offset": -20}), "1000 took 30 ms")

	if err := os.Chtimes(s.path(ids[0]), time.Time{}, time.Now().Add(-maxIdle-time.Hour)); err != nil {
		t.Fatal(err)
	}
	shorten(t, other, textResult(logOf(1000)), false)
	testenv.Contains(t, read(t, s, object{"id": ids[0]}), "has expired")
}

func TestRoomIsTakenFromWhoeverHasMost(t *testing.T) {
	modest, log := shelf(t), logOf(1000)
	greedy := Shelf{Dir: modest.Dir, Owner: "two", Limit: modest.Limit}
	_, ids := shorten(t, modest, textResult(log), false)
	for range 5 {
		shorten(t, greedy, textResult(log), false)
	}
	prune(modest.Dir, 3*int64(len(log)))
	if left, _ := os.ReadDir(modest.Dir); len(left) != 3 {
		t.Errorf("%d results are left", len(left))
	}
	testenv.Contains(t, read(t, modest, object{"id": ids[0]}), "request 1 took")
}

func TestResultStaysWholeIfItCannotBeKept(t *testing.T) {
	s, result := shelf(t), textResult(logOf(1000))
	s.Dir = testenv.WriteFile(t, filepath.Join(s.Dir, "a file"), "")
	if got, err := s.Shorten(result, false); err == nil || string(got) != string(result) {
		t.Errorf("got %d bytes and the error %v", len(got), err)
	}
}

func FuzzNoticeAndGrep(f *testing.F) {
	f.Add(ordersOf(20), "customer", 1, 0)
	f.Add("# a\n"+logOf(5)+strings.Repeat("é", 300), "é|1", 2, -50)
	f.Fuzz(func(t *testing.T, text, pattern string, context, offset int) {
		if !utf8.ValidString(text) || !utf8.ValidString(pattern) || pattern == "" {
			return
		}
		matches, _ := grep(text, request{Grep: pattern, Limit: 1000, Context: context, Offset: offset})
		if answer := (Shelf{Limit: 1000}).notice("id", text) + matches; !utf8.ValidString(answer) || len(answer) > 2400 {
			t.Errorf("answer: %q", answer)
		}
	})
}

func Benchmark60MiB(b *testing.B) {
	for name, text := range map[string]string{"log": logOf(1_870_000), "json": ordersOf(980_000)} {
		s, result := shelf(b), textResult(text)
		_, ids := shorten(b, s, result, false)
		for step, arguments := range map[string]object{
			"page": {"offset": 30 << 20}, "words": {"grep": "error|customer 77777"}, "regexp": {"grep": `\d{5}7 took`}, "jq": {"jq": "length"},
		} {
			arguments["id"] = ids[0]
			b.Run(name+"/"+step, func(b *testing.B) {
				for b.Loop() {
					if _, err := s.Read(b.Context(), wire.Encode(arguments)); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
		b.Run(name+"/keep", func(b *testing.B) {
			for b.Loop() {
				shorten(b, s, result, false)
			}
		})
	}
}
