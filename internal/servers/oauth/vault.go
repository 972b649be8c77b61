package oauth

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/zalando/go-keyring"
	"golang.org/x/oauth2"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/platform/store"
)

const (
	keyringService = "skillgate"
	// keyringSwitch names the variable that, set to 0, keeps new tokens out of the keyring.
	keyringSwitch = "SKILLGATE_KEYRING"
)

// credentials are the outcome of a login: the tokens, and all that a refresh
// needs, so that it only ever goes to the issuer that granted them.
type credentials struct {
	ClientID     string           `json:"clientId"`
	ClientSecret string           `json:"clientSecret,omitempty"`
	TokenURL     string           `json:"tokenUrl"`
	AuthStyle    oauth2.AuthStyle `json:"authStyle"`
	Resource     string           `json:"resource"`
	Scopes       []string         `json:"scopes,omitempty"` // asked for at the login, or by the server since

	AccessToken  string    `json:"accessToken"`
	RefreshToken string    `json:"refreshToken,omitempty"`
	RenewAt      time.Time `json:"renewAt,omitzero"`
}

func (c *credentials) take(token *oauth2.Token) {
	const maxMargin = 30 * time.Second
	c.AccessToken, c.RefreshToken, c.RenewAt = token.AccessToken, cmp.Or(token.RefreshToken, c.RefreshToken), time.Time{}
	if !token.Expiry.IsZero() && c.RefreshToken != "" {
		c.RenewAt = token.Expiry.Add(-min(maxMargin, time.Until(token.Expiry)/4))
	}
}

func (c *credentials) stale() bool { return !c.RenewAt.IsZero() && time.Now().After(c.RenewAt) }

// A vault keeps one server's credentials. Its file holds them, or says that the
// keyring does; so the keyring is left alone for servers without a login.
type vault struct {
	file store.Record[vaultFile]
}

type vaultFile struct {
	InKeyring   bool        `json:"inKeyring,omitempty"`
	Credentials credentials `json:"credentials,omitzero"`
}

// vaultFor goes by the address, so that no other server of the same name gets the token.
func vaultFor(def config.Server) vault {
	sum := sha256.Sum256([]byte(def.URL + "\n" + def.OAuth.ClientID))
	return vault{store.Record[vaultFile]{Path: filepath.Join(config.StateDir(), "logins", fmt.Sprintf("%x.json", sum[:12])), Version: 1}}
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
		if c, err = v.open(*file); err == nil {
			err = change(c)
		}
		if err == nil {
			v.put(file, c, file.InKeyring)
		}
		return err
	})
	return c, err
}

// replace stores a new login, and returns where it went.
func (v vault) replace(ctx context.Context, c *credentials) (place string, err error) {
	err = v.file.Update(ctx, func(file *vaultFile) error {
		if place = v.file.Path; v.put(file, c, os.Getenv(keyringSwitch) != "0") {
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

// Logout deletes the server's tokens, and reports whether it had any.
func Logout(ctx context.Context, def config.Server) (bool, error) {
	v := vaultFor(def)
	unlock, err := store.Lock(ctx, v.file.Path)
	if err != nil {
		return false, err
	}
	defer unlock()
	if file, _ := v.file.Read(); file.InKeyring {
		if err := keyring.Delete(keyringService, v.file.Path); err != nil && !errors.Is(err, keyring.ErrNotFound) {
			return false, err
		}
	}
	if err = os.Remove(v.file.Path); errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}
