package tokens

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/skillgate/skillgate/internal/platform/stamp"
)

// followInterval is how often a running server looks at its file.
const followInterval = 250 * time.Millisecond

// A Ring is the tokens that a running server admits. It is safe for concurrent use.
type Ring struct {
	file File // "" if the tokens never change
	log  *slog.Logger

	mu        sync.Mutex
	stamp     stamp.Stamp
	complaint string           // what was last logged about the file
	listed    map[Digest]Token // at the last good reading
	grants    map[Digest]*Grant
}

// A Grant is a token that has been presented and accepted.
type Grant struct {
	Token
	Valid context.Context // ends when the token is revoked

	revoke  context.CancelFunc
	missing bool // from the file, at the last look
}

// Single returns a ring of one unnamed token.
func Single(secret string) *Ring {
	token := Token{Digest: digestOf(secret)}
	return &Ring{listed: map[Digest]Token{token.Digest: token}, grants: map[Digest]*Grant{}}
}

// Follow returns a ring of a file's tokens, which keeps up with the file until ctx ends.
func (f File) Follow(ctx context.Context, log *slog.Logger) (*Ring, error) {
	if _, err := os.Stat(string(f)); err != nil {
		return nil, err
	}
	r := &Ring{file: f, log: log, grants: map[Digest]*Grant{}}
	if err := r.read(); err != nil {
		return nil, err
	}
	if len(r.listed) == 0 {
		return nil, fmt.Errorf("%s: it holds no token; make one with `skillgate token add NAME`", f)
	}
	go func() {
		for looks := time.Tick(followInterval); ; {
			select {
			case <-looks:
				r.revokeMissing()
			case <-ctx.Done():
				return
			}
		}
	}()
	return r, nil
}

// Admit returns the grant of a secret, which is the same until it is revoked,
// or nil for an unknown one. A token works from the moment that it is in the file.
func (r *Ring) Admit(secret string) *Grant {
	digest := digestOf(secret) // so the time that a look-up takes says nothing of any secret
	r.mu.Lock()
	defer r.mu.Unlock()
	if grant := r.grants[digest]; grant != nil {
		return grant
	}
	r.catchUp()
	token, listed := r.listed[digest]
	if !listed {
		return nil
	}
	grant := &Grant{Token: token}
	grant.Valid, grant.revoke = context.WithCancel(context.Background())
	r.grants[digest] = grant
	return grant
}

// revokeMissing ends the grants whose line has gone or changed. That must be so
// at two looks in a row, since many editors empty a file before they write it.
func (r *Ring) revokeMissing() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.catchUp()
	for digest, grant := range r.grants {
		missing := r.listed[digest] != grant.Token
		if missing && grant.missing {
			r.log.Info("token revoked", "user", grant.User, "token", grant.ID())
			grant.revoke()
			delete(r.grants, digest)
		}
		grant.missing = missing
	}
}

// catchUp reads the file again if it has changed.
func (r *Ring) catchUp() {
	if r.file == "" || r.complaint == "" && r.stamp.Holds() {
		return
	}
	err := r.read()
	switch {
	case err == nil:
		r.complaint = ""
	case err.Error() != r.complaint:
		r.complaint = err.Error()
		r.log.Error("the token file cannot be read; the last good tokens stay in force", "error", r.complaint)
	}
}

func (r *Ring) read() error {
	r.stamp = stamp.Take(string(r.file))
	entries, err := r.file.List()
	if err != nil {
		return err
	}
	r.listed = make(map[Digest]Token, len(entries))
	for _, entry := range entries {
		r.listed[entry.Digest] = entry.Token
	}
	return nil
}
