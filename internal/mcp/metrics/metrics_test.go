package metrics

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/skillgate/skillgate/internal/testenv"
)

func everybody(string) bool { return true }

func TestText(t *testing.T) {
	r := New()
	r.CountRequest(Request{"tools/call", "ok"}, 5*time.Millisecond)
	r.CountRequest(Request{"tools/call", "ok"}, 2*time.Minute)
	r.CountUse(Use{"one", "tool", "db", "db__query", "ok"}, time.Second, 10)
	r.CountUse(Use{"two", "tool", "db", "db__query", "ok"}, time.Second/2, 5)
	r.CountUse(Use{"two", "skill", "", "a\"b\\c\nd\xff", "refused"}, 0, 0)
	r.CountRefusal(http.StatusUnauthorized)

	const query = `{kind="tool",server="db",name="db__query",outcome="ok"} `
	const calls = `{method="tools/call",outcome="ok"`
	testenv.Contains(t, r.Text(View{Sees: everybody, Sessions: 3}),
		"# TYPE skillgate_request_duration_seconds histogram\n",
		"_bucket"+calls+`,le="0.001"} 0`+"\n", "_bucket"+calls+`,le="0.005"} 1`+"\n",
		"_bucket"+calls+`,le="60"} 1`+"\n", "_bucket"+calls+`,le="+Inf"} 2`+"\n", "_sum"+calls+"} 120.005\n",
		"skillgate_calls_total"+query+"2\n", "skillgate_call_seconds_total"+query+"1.5\n", "skillgate_result_bytes_total"+query+"15\n",
		`name="a\"b\\c\nd?"`, `skillgate_user_calls_total{user="two",outcome="refused"} 1`,
		`skillgate_http_refusals_total{status="401"} 1`, "\nskillgate_sessions 3\n")

	own := r.Text(View{Sees: func(user string) bool { return user == "one" }})
	testenv.Contains(t, own, "skillgate_calls_total"+query+"1\n")
	testenv.Lacks(t, own, "two", `kind="skill"`)
}

// BenchmarkText is a scrape after 200 people have each used 100 tools.
func BenchmarkText(b *testing.B) {
	r := New()
	for user := range 200 {
		for tool := range 100 {
			r.CountUse(Use{fmt.Sprint("user", user), "tool", "s", fmt.Sprint("s__", user+tool), "ok"}, time.Second, 1)
		}
	}
	for b.Loop() {
		r.Text(View{Sees: everybody})
	}
}
