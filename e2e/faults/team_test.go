package faults_test

import (
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/testenv"
)

func TestAPersonsLoginServesTheirTokenAlone(t *testing.T) {
	provider, env := guarded(t)
	own := object{"mcpServers": object{"docs": object{"url": provider.resource}}}
	env.Configure(object{"users": object{"one": own, "two": own}})
	tokens := map[string]string{}
	for _, name := range []string{"one", "two"} {
		tokens[name] = strings.TrimSpace(env.OK("token", "add", name))
	}
	_, url := listen(t, env)
	echo := func(name string) string {
		_, _, response := postAs(t, tokens[name], url, "", `"id":1,"method":"tools/call","params":`+byName("docs__echo", `{"in":true}`))
		return textOf(response.Get("result"))
	}
	testenv.Contains(t, echo("one"), "skillgate login docs --user one")

	signIn(t, env, "docs", "--user", "One")
	testenv.Eventually(t, "the running gateway uses the login", func() bool { return echo("one") == `{"in":true}` })
	testenv.Contains(t, echo("two"), "skillgate login docs --user two")
}
