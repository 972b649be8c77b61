package config

import _ "embed"

// Schema is the JSON Schema of a configuration file. It has the manual's
// spelling of each key, though the parser also takes others.
//
//go:embed skillgate.schema.json
var Schema string
