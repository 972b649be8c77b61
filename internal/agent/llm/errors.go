package llm

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode"
)

// The failures that the agent can do something about.
var (
	ErrTooLong      = errors.New("the conversation is too long for the model")
	ErrUnknownModel = errors.New("the provider does not have the model")
	ErrImageRefused = errors.New("the provider refused an image")
	ErrNoVision     = errors.New("the model takes no images")
)

var (
	errBrokenStream = errors.New("the reply broke off")
	errRefused      = errors.New("the model declined to answer")
	errNoSearch     = errors.New("the provider ran no search")
)

// A statusError is a provider's refusal of a request.
type statusError struct {
	status  int
	message string
	body    string // which may say more than the message, as a router's does
}

func (e statusError) Error() string {
	return fmt.Sprintf("%d %s: %.500s", e.status, http.StatusText(e.status), cmp.Or(e.message, e.body))
}

// notAStream returns an error for an answer that the SDKs would read as an empty stream.
func notAStream(response *http.Response) error {
	if response == nil || response.StatusCode >= http.StatusBadRequest {
		return nil
	}
	if to := response.Header.Get("Location"); to != "" {
		return fmt.Errorf("%s to %s, which is not followed; check agent.baseURL", response.Status, to)
	}
	if strings.HasPrefix(response.Header.Get("Content-Type"), "text/html") {
		return errors.New("the answer is a web page; check agent.baseURL")
	}
	return nil
}

// says reports whether the refusal holds any of these phrases, given in lower case.
func (e statusError) says(phrases ...string) bool {
	text := strings.ToLower(e.message + " " + e.body)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

// names reports whether the refusal has a field's name as a word of its own.
func (e statusError) names(field string) bool {
	separates := func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	return slices.Contains(strings.FieldsFunc(e.message+" "+e.body, separates), field)
}

// Is goes by the wording, as the servers share no code for either failure.
func (e statusError) Is(target error) bool {
	switch target {
	case ErrTooLong:
		return e.status == http.StatusRequestEntityTooLarge ||
			e.says("prompt is too long", "context length", "context_length", "context window", "context size", "context limit")
	case ErrUnknownModel:
		return e.says("model") && (e.status == http.StatusNotFound || e.says("not found", "not exist", "invalid model", "not a valid model"))
	}
	return false
}

// imageFault returns [ErrNoVision] or [ErrImageRefused] if a request's images
// are the likely cause of its refusal, and otherwise nil. Some servers do not
// say why, so images that have just joined the conversation are suspect anyway.
func (e statusError) imageFault(r Request) error {
	if !slices.ContainsFunc(r.Messages, Message.HasImages) || errors.Is(e, ErrTooLong) {
		return nil
	}
	namesImages := e.says("image", "vision", "multimodal", "multi-modal", "must be a string")
	malformed := e.status == http.StatusBadRequest || e.status == http.StatusUnprocessableEntity
	switch {
	case e.status == http.StatusTooManyRequests:
		return nil
	case namesImages && e.says("not support", "only support", "that support", "multimodal", "multi-modal", "unknown variant", "must be a string"):
		return ErrNoVision
	case namesImages, malformed && r.Messages[len(r.Messages)-1].HasImages():
		return ErrImageRefused
	}
	return nil
}
