package mcpserver

import (
	"context"
	"maps"
	"slices"

	"github.com/skillgate/skillgate/internal/core/live"
	"github.com/skillgate/skillgate/internal/mcp/tokens"
)

// unnamedPrefix begins the key of a token that has no name. No name can begin so.
const unnamedPrefix = "#"

// accountOf returns a token's account, which it opens at the token's first request.
func (s *httpServer) accountOf(grant *tokens.Grant) (*account, error) {
	s.accountsMu.Lock()
	defer s.accountsMu.Unlock()
	if a := s.accounts[grant]; a != nil {
		return a, nil
	}
	a := &account{server: s.server, g: s.root, user: grant.User, owner: grant.User, valid: grant.Valid}
	if a.owner == "" && s.shared && s.options.Tokens != nil {
		a.owner = unnamedPrefix + grant.ID()
	}
	if a.owner != "" {
		var err error
		a.g, err = s.root.For(a.owner)
		if err != nil {
			return nil, err
		}
		go a.g.Snapshot(s.stopping, live.Need{List: live.Due}) // their own servers
	}
	a.searches = a.g.NewRun()
	s.accounts[grant] = a
	context.AfterFunc(grant.Valid, func() { s.closeAccount(grant) })
	return a, nil
}

// closeAccount forgets a revoked token, and with a person's last one stops their own servers.
func (s *httpServer) closeAccount(grant *tokens.Grant) {
	s.accountsMu.Lock()
	defer s.accountsMu.Unlock()
	closed := s.accounts[grant]
	delete(s.accounts, grant)
	for _, other := range s.accounts {
		if other.g == closed.g {
			return
		}
	}
	if closed.g != s.root {
		s.root.Dismiss(closed.owner)
	}
}

func (s *httpServer) allAccounts() []*account {
	s.accountsMu.Lock()
	defer s.accountsMu.Unlock()
	return slices.Collect(maps.Values(s.accounts))
}
