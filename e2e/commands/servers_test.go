package commands_test

import (
	"encoding/json"
	"testing"

	"github.com/skillgate/skillgate/internal/testenv"
)

func TestCallPassesJSONUnchanged(t *testing.T) {
	e := testenv.New(t)
	e.Configure(map[string]any{"mcpServers": map[string]any{"fake": testenv.Fake(t)}})

	const result = `{"structuredContent":{"z":9007199254740993,"a":"<&>"},"content":[],"extra":1.0}`
	arguments, _ := json.Marshal(map[string]string{"result": result})
	if r := e.Pipe(string(arguments), "call", "--json", "fake__raw", "-"); r.Stdout != result+"\n" {
		t.Errorf("%+v", r)
	}

	arguments, _ = json.Marshal(map[string]string{"result": `{"content":[{"type":"text","text":"no such file"}],"isError":true}`})
	if r := e.Run("call", "fake__raw", string(arguments)); r.Status != 1 || r.Stdout != "" {
		t.Errorf("a failed tool gave %+v", r)
	}
}

func TestCallObeysThePermissions(t *testing.T) {
	testenv.Slow(t)
	e := testenv.New(t)
	journal := testenv.Journal(e.Path("server.log"))
	e.Configure(map[string]any{
		"mcpServers":  map[string]any{"fake": testenv.Fake(t, "-log", string(journal))},
		"permissions": map[string]any{"deny": []string{"fake__r*"}, "ask": []string{"fake__echo"}, "allow": []string{"fake__*"}},
	})
	testenv.Lacks(t, e.OK("list"), "fake__raw", "fake__refuse")

	for want, args := range map[string][]string{
		"denied":                 {"fake__raw", "--yes"},
		"pass --yes":             {"fake__echo"},
		"nearest are fake__echo": {"fake__ech", "--yes"},
	} {
		r := e.Run(append([]string{"call"}, args...)...)
		if testenv.Contains(t, r.Stderr, want); r.Status != 1 {
			t.Errorf("%q: status %d", args, r.Status)
		}
	}
	if calls := journal.Lines("tools/call"); len(calls) > 0 {
		t.Fatalf("refused calls reached the server: %q", calls)
	}
	testenv.Contains(t, e.OK("call", "fake__echo", `{"a":1}`, "--yes"), `{"a":1}`)
}

func TestAHostsOwnServersAreNotSilentlyMissing(t *testing.T) {
	e := testenv.New(t)
	e.Configure(map[string]any{"hosts": map[string]any{"codex": map[string]any{"mcpServers": map[string]any{"fake": testenv.Fake(t)}}}})
	for _, args := range [][]string{{"list"}, {"search", "echo"}, {"call", "fake__echo"}} {
		testenv.Contains(t, e.Run(args...).Stderr, "--host codex")
	}
	if r := e.Run("call", "--host", "codex", "fake__echo"); r.Status != 0 || r.Stderr != "" {
		t.Errorf("%+v", r)
	}
}

func TestProjectServersWaitForTrust(t *testing.T) {
	e := testenv.New(t)
	journal := testenv.Journal(e.Path("server.log"))
	file, _ := json.Marshal(map[string]any{"mcpServers": map[string]any{"fake": testenv.Fake(t, "-log", string(journal))}})
	e.Write(".skillgate.json", string(file))

	testenv.Contains(t, e.OK("status"), "not trusted", "skillgate trust")
	if r := e.Run("trust"); r.Status != 1 || len(list(e).Tools) > 0 || len(journal.Starts()) > 0 {
		t.Fatalf("trusted without a yes: %+v", r)
	}
	e.OK("trust", "--yes")
	e.OK("call", "fake__echo")

	e.Write(".skillgate.json", string(file)+"\n// edited\n")
	if l := list(e); len(l.Tools) > 0 || len(l.Problems) != 1 {
		t.Errorf("after an edit: %+v", l)
	}
	e.OK("trust", "--yes")
	e.OK("trust", "--revoke")
	if l := list(e); len(l.Tools) > 0 {
		t.Errorf("after revoking: %+v", l)
	}
}

func TestStatusShowsHealthRemediesAndSavings(t *testing.T) {
	e := testenv.New(t)
	crashing := testenv.Fake(t, "-fault", "crash")
	crashing["env"] = map[string]string{"FAKE_SECRET": "hunter2-hunter2"}
	e.Configure(map[string]any{"mcpServers": map[string]any{"big": testenv.Fake(t, "-generate", "200"), "crashing": crashing}})

	var status struct {
		Servers []struct {
			Name    string
			Healthy bool
			Tools   int
		}
		Context  struct{ With, Without, Saved int }
		Problems []struct{ Message, Remedy string }
	}
	e.JSON(&status, "status")
	if s := status.Servers; len(s) != 2 || !s[0].Healthy || s[0].Tools < 200 || s[1].Healthy {
		t.Errorf("servers: %+v", s)
	}
	if c := status.Context; c.With > 2400 || c.Without < 5*c.With || c.Saved != c.Without-c.With {
		t.Errorf("context: %+v", c)
	}
	if len(status.Problems) != 1 || status.Problems[0].Remedy == "" {
		t.Errorf("problems: %+v", status.Problems)
	}

	r := e.Run("status", "--check")
	if testenv.Contains(t, r.Stdout, "crashing", "failed", "% saved"); r.Status != 1 {
		t.Errorf("--check exited %d", r.Status)
	}
	testenv.Lacks(t, r.Stdout, "hunter2")
	testenv.Contains(t, e.Run("search", "anything").Stderr, "lacks the tools of crashing")
}
