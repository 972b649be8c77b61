package gateway_test

import (
	"strings"
	"sync"
	"testing"

	"github.com/skillgate/skillgate/internal/testenv"
)

func TestARunningGatewayFollowsItsRules(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	settings := object{"mcpServers": object{"db": testenv.Fake(t)}}
	e.Configure(settings)
	c := e.Serve(nil)
	testenv.Lacks(t, c.Use("db__echo", `{}`), "ERROR")

	settings["permissions"] = object{"deny": []string{"db__echo"}}
	e.Configure(settings)
	testenv.Eventually(t, "the rule holds", func() bool { return strings.Contains(c.Use("db__echo", `{}`), "denied") })

	// Each call of this slow tool gives the gateway time to see the broken file.
	e.Write("~/.config/skillgate/config.json", `{"mcpServers": `)
	for range 2 {
		testenv.Lacks(t, c.Use("db__sleep", `{"ms":150}`), "ERROR")
	}
	testenv.Contains(t, c.Use("db__echo", `{}`), "denied")

	delete(settings, "permissions")
	e.Configure(settings)
	testenv.Eventually(t, "the rule is gone", func() bool { return c.Use("db__echo", `{}`) == "{}" })
}

func TestOnlyChangedServersRestartAndNoCallIsDropped(t *testing.T) {
	t.Parallel()
	testenv.Slow(t)
	e := testenv.New(t)
	same, changed := testenv.Journal(e.Path("~/same")), testenv.Journal(e.Path("~/changed"))
	servers := map[string]object{"same": testenv.Fake(t, "-log", string(same)), "changed": testenv.Fake(t, "-log", string(changed))}
	e.Configure(object{"mcpServers": servers})
	c := e.Serve(nil)
	c.Use("same__echo", `{}`)
	c.Use("changed__echo", `{}`)
	startsBefore := len(same.Starts())

	var slowCall sync.WaitGroup
	slowCall.Go(func() { testenv.Lacks(t, c.Use("changed__sleep", `{"ms":1500}`), "ERROR") })
	testenv.Eventually(t, "the call is under way", func() bool { return len(changed.Lines(`"ms":1500`)) > 0 })
	old := changed.Starts()[len(changed.Starts())-1]

	servers["changed"]["env"] = object{"FLAVOUR": "vanilla"}
	servers["same"]["description"] = "Only the gateway reads this"
	servers["added"] = testenv.Fake(t)
	e.Configure(object{"mcpServers": servers})
	testenv.Eventually(t, "the new server answers", func() bool {
		return strings.Contains(c.Use("changed__inspect", `{"env":"FLAVOUR"}`), "vanilla")
	})
	testenv.Lacks(t, c.Use("added__echo", `{}`)+c.Use("same__echo", `{}`), "ERROR")

	slowCall.Wait()
	testenv.Eventually(t, "the old server has stopped", func() bool { return !testenv.Alive(t, old) })
	if starts := len(same.Starts()); starts != startsBefore {
		t.Errorf("the server that did not change started %d more times", starts-startsBefore)
	}
}
