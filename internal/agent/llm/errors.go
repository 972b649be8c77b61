package llm

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// The failures that the agent can do something about.
var (
	ErrTooLong      = errors.New("the conversation is too long for the model")
	ErrUnknownModel = errors.New("the provider does not have the model")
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
}

func (e statusError) Error() string {
	return fmt.Sprintf("%d %s: %.500s", e.status, http.StatusText(e.status), e.message)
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

// Is goes by the wording, as the servers share no code for either failure.
func (e statusError) Is(target error) bool {
	says := func(phrases ...string) bool {
		message := strings.ToLower(e.message)
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(message, phrase) })
	}
	switch target {
	case ErrTooLong:
		return e.status == http.StatusRequestEntityTooLarge ||
			says("prompt is too long", "context length", "context_length", "context window", "context size", "context limit")
	case ErrUnknownModel:
		return says("model") && (e.status == http.StatusNotFound || says("not found", "not exist", "invalid model", "not a valid model"))
	}
	return false
}
