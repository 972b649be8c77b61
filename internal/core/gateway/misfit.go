package gateway

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/skillgate/skillgate/internal/core/catalog"
	"github.com/skillgate/skillgate/internal/format/wire"
)

// withSchemaIfNeeded adds the tool's schema to a failure that wrong arguments may
// have caused, since the model may have seen them only in short. The server is
// the judge of its arguments, so nothing is checked before a call.
func withSchemaIfNeeded(e catalog.Entry, arguments, result json.RawMessage, err error) (json.RawMessage, error) {
	refusal, fromServer := errors.AsType[*wire.Error](err)
	if !fromServer && !isError(result) {
		return result, err
	}
	arguments, _ = argumentObject(arguments) // the call has been made with them
	if fits(arguments, schemaOf(e)) {
		return result, err
	}
	advice := fmt.Sprintf("The arguments do not fit the schema of %s: %s", e.Name, schemaOf(e))
	if fromServer {
		return ErrorResult(refusal.Message + "\n" + advice), nil
	}
	return wire.WithText(result, advice), nil
}

// fits reports whether arguments are valid, and are all ones that the schema
// names. Where the validator cannot tell, it goes by the required names.
func fits(arguments, schema json.RawMessage) bool {
	given, fields := wire.ParseObject(arguments), wire.ParseObject(schema)
	properties := wire.ParseObject(fields.Get("properties"))
	unnamed := func(m wire.Member) bool { return properties.Get(m.Key) == nil }
	if len(properties) > 0 && fields.Get("additionalProperties") == nil && slices.ContainsFunc(given, unnamed) {
		return false
	}
	missing := func(name json.RawMessage) bool { return given.Get(wire.Text(name)) == nil }
	if slices.ContainsFunc(wire.ParseArray(fields.Get("required")), missing) {
		return false
	}

	fields.Delete("$schema") // the validator refuses a draft that it does not know
	var parsed jsonschema.Schema
	var value any
	if json.Unmarshal(fields.JSON(), &parsed) != nil || json.Unmarshal(arguments, &value) != nil {
		return true
	}
	resolved, err := parsed.Resolve(nil)
	return err != nil || resolved.Validate(value) == nil
}
