package route

// The weights of the signals, as "go run ./bench/routing -fit" prints them.
// Fit them again after any change to the analysis, the signals or the default model.

var wordWeights = weightTable{
	{-7.67, -5.34}, // base
	{0.94, 5.46},   // words
	{1.68, 1.32},   // lead
	{8.72, 1.49},   // query covered
	{0.00, 0.91},   // clause covered
	{-3.03, 0.00},  // query not covered
	{3.46, 0.59},   // name covered
	{-2.29, 0.00},  // words in name
	{0.66, 1.25},   // words in summary
	{2.33, 1.76},   // words in details
	{0.00, 1.15},   // words in body
	{2.73, 0.00},   // phrases
	{3.26, 1.99},   // word parts
	{1.62, 0.00},   // synonyms
	{-0.73, 0.00},  // excluded
	{0.84, 0.00},   // named
	{0.47, 0.00},   // does what is asked
	{0.00, -0.83},  // writes unasked
	{1.17, 0.00},   // server named
	{0.00, 0.31},   // server's words
	{0.00, 4.18},   // typical of that server
	{0.00, 4.23},   // earlier prompts
	{0.00, 5.17},   // follow-up
	{0.00, 2.28},   // server in earlier prompts
	{0.00, 0.00},   // meaning
	{0.00, 0.00},   // meaning without words
	{0.00, 0.00},   // meaning behind the best
	{8.50, 8.50},   // words learned from use
	{1.50, 1.50},   // wording like a past use
	{0.46, 1.17},   // words not in the catalog
	{-0.82, -1.06}, // name length
	{-0.52, -0.52}, // description length
	{-0.33, 0.00},  // details length
	{0.08, -0.11},  // catalog size
	{-0.85, 0.00},  // is a skill
	{-2.00, -2.00}, // deprecated
	{1.34, 0.76},   // query length
	{-4.22, -4.09}, // talk of code
	{0.00, -0.59},  // opens with an edit
	{0.00, -0.77},  // names a file
	{0.00, -0.01},  // names code
	{0.00, 1.62},   // points outside the code
	{0.00, 0.60},   // speaks of us
}

var meaningWeights = weightTable{
	{-9.35, -5.47}, // base
	{0.90, 5.70},   // words
	{1.12, 0.95},   // lead
	{8.01, 1.24},   // query covered
	{0.00, 1.01},   // clause covered
	{0.46, 0.00},   // query not covered
	{2.56, 0.21},   // name covered
	{-1.98, 0.00},  // words in name
	{0.35, 0.92},   // words in summary
	{2.51, 1.71},   // words in details
	{0.00, 1.20},   // words in body
	{1.97, 0.00},   // phrases
	{0.51, -0.28},  // word parts
	{1.90, 0.00},   // synonyms
	{-0.59, 0.00},  // excluded
	{0.94, 0.00},   // named
	{0.27, 0.00},   // does what is asked
	{0.00, -0.83},  // writes unasked
	{1.06, 0.00},   // server named
	{0.00, 0.67},   // server's words
	{0.00, 4.30},   // typical of that server
	{0.00, 4.30},   // earlier prompts
	{0.00, 5.36},   // follow-up
	{0.00, 2.34},   // server in earlier prompts
	{9.12, 4.64},   // meaning
	{8.08, 5.12},   // meaning without words
	{-1.04, -2.74}, // meaning behind the best
	{8.50, 8.50},   // words learned from use
	{1.50, 1.50},   // wording like a past use
	{0.39, 1.71},   // words not in the catalog
	{-0.74, -0.91}, // name length
	{-0.21, -0.27}, // description length
	{-0.46, 0.00},  // details length
	{-0.03, -0.17}, // catalog size
	{-0.63, 0.00},  // is a skill
	{-2.00, -2.00}, // deprecated
	{1.64, 0.83},   // query length
	{-4.08, -4.17}, // talk of code
	{0.00, -0.64},  // opens with an edit
	{0.00, -0.73},  // names a file
	{0.00, -0.09},  // names code
	{0.00, 1.76},   // points outside the code
	{0.00, 0.55},   // speaks of us
}
