package mcpserver

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"strings"

	"github.com/skillgate/skillgate/internal/format/wire"
)

// A session's id is NONCE.HANDSHAKE.SEAL. The handshake is what the client said
// at initialize, so any replica can carry on a session that it has never seen.
// The seal is made with the caller's token, which comes with every request: an id that
// was altered, made up or issued to somebody else is unknown to all of them.

// maxHandshake bounds an id. A session with a longer handshake cannot be moved.
const maxHandshake = 1024

func newSessionID(initialize json.RawMessage, secret string) string {
	said := wire.ParseObject(initialize)
	handshake := wire.Object{
		{Key: "protocolVersion", Value: wire.Quote(wire.Text(said.Get("protocolVersion")))},
		{Key: "capabilities", Value: wire.ParseObject(said.Get("capabilities")).JSON()},
		{Key: "clientInfo", Value: wire.Encode(object{"name": wire.View(said.Get("clientInfo")).Get("name").Str})},
	}.JSON()
	if len(handshake) > maxHandshake {
		handshake = nil
	}
	return sealed(rand.Text()+"."+base64.RawURLEncoding.EncodeToString(handshake), secret)
}

func sealed(text string, secret string) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(text))
	return text + "." + base64.RawURLEncoding.EncodeToString(mac.Sum(nil)[:16])
}

// unseal reports whether an id was issued to the token's holder, and returns the
// params of initialize if it holds them.
func unseal(id string, secret string) (handshake json.RawMessage, issued bool) {
	parts := strings.Split(id, ".")
	if len(parts) != 3 || !hmac.Equal([]byte(id), []byte(sealed(parts[0]+"."+parts[1], secret))) {
		return nil, false
	}
	handshake, err := base64.RawURLEncoding.DecodeString(parts[1])
	if err != nil || len(handshake) > maxHandshake || !json.Valid(handshake) {
		return nil, true
	}
	return handshake, true
}
