package route

// The signals are what is measured of each candidate. Its log odds against
// nothing being wanted are their weighted sum.
const (
	signalBase = iota

	// What it has in common with the text.
	signalWords     // BM25F over whole words
	signalLead      // its strength as a share of the strongest candidate's
	signalQuery     // the share of the text's weight that it has
	signalClause    // the same, for the clause that it fits best
	signalLacking   // the share that it lacks, which matters in a short text
	signalName      // the share of its name that the text has
	signalNameWords // the weight of those words
	signalCount     // how many of the words are in its name or description
	signalDetails   // the weight of those that are only in its body or parameters
	signalBody      // BM25F over those, for a skill
	signalPairs     // over neighbouring words
	signalPartial   // over fragments of words
	signalSynonyms  // over words of the same sense
	signalExcluded  // the share of the text that is in a "do not use for" clause
	signalNamed     // the text spells out its name
	signalAction    // a tool does what the text asks: get, find, create, change or remove
	signalUnasked   // it writes, in a way that the text does not ask for

	// Its server.
	signalServerNamed
	signalServerWords // see [Index.serverEvidence]
	signalTypical     // the same, as far as the tool is typical of its server

	// The conversation.
	signalEarlier  // BM25F over the words of the earlier prompts
	signalFollowUp // the same, as far as the text says little by itself
	signalEarlierServer

	// Meaning, with a model.
	signalMeaning      // the cosine of its vector and the text's
	signalAdvantage    // how much nearer the text is to it than to the average entry
	signalSkillMeaning // the cosine again for a skill, which is asked for less literally than a tool
	signalAbroad       // the advantage again, as far as the words are not in the catalog, as in another language
	signalCosineAbroad // the cosine likewise, which does not favour an entry for being unlike the rest
	signalBehind       // how far its advantage is behind the nearest candidate's

	// Past use. See [memory].
	signalLearned
	signalLearnedShare // of the text
	signalLikePast

	// What would be matched by chance.
	signalForeign // the share of the text that no entry has, and so none could cover
	signalLongName
	signalLongText
	signalLongDetails // as far as the match rests on them
	signalCrowd
	signalSkill
	signalDeprecated
	signalYields // it is built in, and has a rival that the user chose

	// How the text is written. These are the same for every candidate.
	signalLength
	signalCoding
	signalEdit
	signalFile
	signalCode
	signalOutside
	signalTeam
	signalErrand // by its meaning, it calls for more than work on the code at hand

	signalTotal
)

// Signals has a value or a weight for each signal.
type Signals [signalTotal]float64

var signalNames = [signalTotal]string{
	signalBase:          "base",
	signalWords:         "words",
	signalLead:          "lead",
	signalQuery:         "query covered",
	signalClause:        "clause covered",
	signalLacking:       "query not covered",
	signalName:          "name covered",
	signalNameWords:     "words in name",
	signalCount:         "words in summary",
	signalDetails:       "words in details",
	signalBody:          "words in body",
	signalPairs:         "phrases",
	signalPartial:       "word parts",
	signalSynonyms:      "synonyms",
	signalExcluded:      "excluded",
	signalNamed:         "named",
	signalAction:        "does what is asked",
	signalUnasked:       "writes unasked",
	signalServerNamed:   "server named",
	signalServerWords:   "server's words",
	signalTypical:       "typical of that server",
	signalEarlier:       "earlier prompts",
	signalFollowUp:      "follow-up",
	signalEarlierServer: "server in earlier prompts",
	signalMeaning:       "meaning",
	signalAdvantage:     "nearer than others",
	signalSkillMeaning:  "meaning of a skill",
	signalAbroad:        "meaning without words",
	signalCosineAbroad:  "cosine without words",
	signalBehind:        "meaning behind the best",
	signalLearned:       "words learned from use",
	signalLearnedShare:  "query covered by use",
	signalLikePast:      "wording like a past use",
	signalForeign:       "words not in the catalog",
	signalLongName:      "name length",
	signalLongText:      "description length",
	signalLongDetails:   "details length",
	signalCrowd:         "catalog size",
	signalSkill:         "is a skill",
	signalDeprecated:    "deprecated",
	signalYields:        "built in",
	signalLength:        "query length",
	signalCoding:        "talk of code",
	signalEdit:          "opens with an edit",
	signalFile:          "names a file",
	signalCode:          "names code",
	signalOutside:       "points outside the code",
	signalTeam:          "speaks of us",
	signalErrand:        "reads like an errand",
}

// SignalNames returns the names of the signals, in the order of their weights.
func SignalNames() []string { return signalNames[:] }
