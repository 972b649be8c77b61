package oauth

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/zalando/go-keyring"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/platform/store"
)

const (
	keyringService = "skillgate"
	// keyringSwitch names the variable that, set to 0, keeps new tokens out of the keyring.
	keyringSwitch = "SKILLGATE_KEYRING"
)

// A vault keeps one login's credentials. Its file holds them, or says that the
// keyring does; so the keyring is left alone for servers without a login.
type vault struct {
	file store.Record[vaultFile]
}

type vaultFile struct {
	InKeyring   bool        `json:"inKeyring,omitempty"`
	Credentials credentials `json:"credentials,omitzero"`
}

func vaultNamed(id string) vault {
	return vault{store.Record[vaultFile]{Path: filepath.Join(config.StateDir(), "logins", id+".json"), Version: 1}}
}

func digest(text []byte) string {
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:12])
}

// entryID covers the address too, so that a token never follows an edited entry
// to another server. It names stored files, so it must not change.
func entryID(def config.Server) string {
	e, o := def.Entry, def.OAuth
	parts := []any{e.Name, e.User, e.Host, e.Project, def.URL, o.ClientID}
	if isMachine(def) {
		parts = append(parts, o.ClientSecret, o.Scopes, o.Params, o.Issuer, o.TokenURL) // an edit counts at once
	}
	return digest(wire.Encode(parts))
}

func ownVault(def config.Server) vault { return vaultNamed(entryID(def)) }

// addressVault is where a login was kept while it belonged to the address.
func addressVault(def config.Server) vault {
	return vaultNamed(digest([]byte(def.URL + "\n" + def.OAuth.ClientID)))
}

// vaultInUse returns the entry's own vault or, until it has one, its address's.
// That one is shared and not copied, since a refresh token may work only once.
// A team member's entry never gets it.
func vaultInUse(def config.Server) vault {
	own, older := ownVault(def), addressVault(def)
	if def.Entry.User == "" && !isMachine(def) && !own.exists() && older.exists() {
		return older
	}
	return own
}

func (v vault) exists() bool {
	_, err := os.Stat(v.file.Path)
	return err == nil
}

// read returns the credentials, which are empty before any login.
func (v vault) read() (*credentials, error) {
	file, err := v.file.Read()
	if err != nil {
		return nil, err
	}
	return v.open(file)
}

func (v vault) open(file vaultFile) (*credentials, error) {
	c := file.Credentials
	if !file.InKeyring {
		return &c, nil
	}
	secret, err := keyring.Get(keyringService, v.file.Path)
	if err == nil {
		err = json.Unmarshal([]byte(secret), &c)
	}
	if err != nil && !errors.Is(err, keyring.ErrNotFound) {
		return nil, fmt.Errorf("cannot read its token from the keyring (%w); unlock it, or log in again with %s=0", err, keyringSwitch)
	}
	return &c, nil
}

// update changes the credentials under a lock that every process shares, and
// has stored them by the time it returns them.
func (v vault) update(ctx context.Context, change func(*credentials) error) (c *credentials, err error) {
	err = v.file.Update(ctx, func(file *vaultFile) (err error) {
		c, err = v.open(*file)
		if err != nil {
			return err
		}
		if err := change(c); err != nil {
			return err
		}
		v.put(file, c, file.InKeyring)
		return nil
	})
	return c, err
}

// replace stores a new login, and returns where it went.
func (v vault) replace(ctx context.Context, c *credentials) (place string, err error) {
	err = v.file.Update(ctx, func(file *vaultFile) error {
		place = v.file.Path
		if v.put(file, c, os.Getenv(keyringSwitch) != "0") {
			place = "the system keyring"
		}
		return nil
	})
	return place, err
}

// put uses the keyring if asked to, unless there is none or the tokens exceed
// its size limit. It reports whether it did.
func (v vault) put(file *vaultFile, c *credentials, useKeyring bool) bool {
	secret, _ := json.Marshal(c)
	if useKeyring && keyring.Set(keyringService, v.file.Path, string(secret)) == nil {
		*file = vaultFile{InKeyring: true}
		return true
	}
	if file.InKeyring {
		_ = keyring.Delete(keyringService, v.file.Path) // what is there is out of date
	}
	*file = vaultFile{Credentials: *c}
	return false
}

// Logout deletes the entry's tokens, and reports whether it had any.
func Logout(ctx context.Context, def config.Server) (bool, error) {
	_ = os.Remove(pastChallenges(def).Path) // the next login starts afresh
	deleted, err := vaultInUse(def).delete(ctx)
	if own := ownVault(def); err == nil && vaultInUse(def) != own {
		// An empty vault keeps the entry from falling back on another's login.
		err = own.file.Update(ctx, func(*vaultFile) error { return nil })
	}
	return deleted, err
}

func (v vault) delete(ctx context.Context) (hadTokens bool, err error) {
	unlock, err := store.Lock(ctx, v.file.Path)
	if err != nil {
		return false, err
	}
	defer unlock()
	if !v.exists() {
		return false, nil
	}
	file, damage := v.file.Read()
	if file.InKeyring {
		if err := keyring.Delete(keyringService, v.file.Path); err != nil && !errors.Is(err, keyring.ErrNotFound) {
			return false, err
		}
	}
	return damage != nil || file.InKeyring || file.Credentials.AccessToken != "", os.Remove(v.file.Path)
}
