package route

// MaxEarlier is how many of a conversation's earlier prompts are read with a new one.
const MaxEarlier = 3

// A Wording is what may be kept of a prompt or a query: hashes of its words,
// and never its text. JSON holds it as one short string.
type Wording []byte
