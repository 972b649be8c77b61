package route

// The weights of the signals, as "go run ./bench/routing -fit" prints them.
// Fit them again after any change to the analysis, the signals or the default model.

var wordWeights = weightTable{
	{-8.45, -6.83}, // base
	{0.76, 5.23},   // words
	{1.62, 1.03},   // lead
	{10.02, 2.33},  // query covered
	{0.00, 1.81},   // clause covered
	{-2.63, 0.00},  // query not covered
	{3.76, 0.99},   // name covered
	{-2.58, 0.00},  // words in name
	{0.52, 1.68},   // words in summary
	{2.45, 1.88},   // words in details
	{0.00, 1.92},   // words in body
	{2.87, 0.00},   // phrases
	{3.46, 2.92},   // word parts
	{1.71, 0.00},   // synonyms
	{-2.19, 0.00},  // excluded
	{0.83, 0.00},   // named
	{0.48, 0.00},   // does what is asked
	{0.00, -0.81},  // writes unasked
	{1.32, 0.00},   // server named
	{0.00, 0.06},   // server's words
	{0.00, 4.48},   // typical of that server
	{0.00, 2.47},   // earlier prompts
	{0.00, 11.19},  // follow-up
	{0.00, 2.03},   // server in earlier prompts
	{0.00, 0.00},   // meaning
	{0.00, 0.00},   // nearer than others
	{0.00, 0.00},   // meaning of a skill
	{0.00, 0.00},   // meaning without words
	{0.00, 0.00},   // cosine without words
	{0.00, 0.00},   // meaning behind the best
	{11.00, 10.00}, // words learned from use
	{11.00, 11.00}, // query covered by use
	{1.50, 1.50},   // wording like a past use
	{0.80, 1.39},   // words not in the catalog
	{-0.86, -1.45}, // name length
	{-0.50, -0.57}, // description length
	{-0.41, 0.00},  // details length
	{0.15, 0.14},   // catalog size
	{-0.63, 0.00},  // is a skill
	{-2.00, -2.00}, // deprecated
	{-3.00, -3.00}, // built in
	{1.41, 0.79},   // query length
	{-4.46, -4.42}, // talk of code
	{0.00, -0.78},  // opens with an edit
	{0.00, -0.79},  // names a file
	{0.00, -0.23},  // names code
	{0.00, 1.61},   // points outside the code
	{0.00, 0.27},   // speaks of us
	{0.00, 0.00},   // reads like an errand
}

var meaningWeights = weightTable{
	{-8.52, -5.13}, // base
	{0.34, 5.43},   // words
	{0.75, 0.62},   // lead
	{9.64, 1.92},   // query covered
	{0.00, 1.91},   // clause covered
	{1.99, 0.00},   // query not covered
	{3.00, 0.30},   // name covered
	{-2.41, 0.00},  // words in name
	{0.36, 1.16},   // words in summary
	{2.35, 1.43},   // words in details
	{0.00, 2.62},   // words in body
	{2.35, 0.00},   // phrases
	{1.35, 0.15},   // word parts
	{1.53, 0.00},   // synonyms
	{-1.80, 0.00},  // excluded
	{1.02, 0.00},   // named
	{0.27, 0.00},   // does what is asked
	{0.00, -0.72},  // writes unasked
	{1.69, 0.00},   // server named
	{0.00, 0.38},   // server's words
	{0.00, 5.07},   // typical of that server
	{0.00, 2.48},   // earlier prompts
	{0.00, 12.39},  // follow-up
	{0.00, 1.84},   // server in earlier prompts
	{-0.21, 3.41},  // meaning
	{6.01, -0.28},  // nearer than others
	{0.00, 1.50},   // meaning of a skill
	{2.36, 5.81},   // meaning without words
	{11.81, 6.09},  // cosine without words
	{-3.06, -4.21}, // meaning behind the best
	{11.00, 10.00}, // words learned from use
	{11.00, 11.00}, // query covered by use
	{1.50, 1.50},   // wording like a past use
	{0.32, 1.19},   // words not in the catalog
	{-0.68, -1.46}, // name length
	{-0.42, -0.42}, // description length
	{-0.51, 0.00},  // details length
	{-0.04, 0.09},  // catalog size
	{0.18, 0.00},   // is a skill
	{-2.00, -2.00}, // deprecated
	{-3.00, -3.00}, // built in
	{1.51, 0.33},   // query length
	{-4.08, -3.49}, // talk of code
	{0.00, -0.48},  // opens with an edit
	{0.00, -0.49},  // names a file
	{0.00, -0.08},  // names code
	{0.00, 1.47},   // points outside the code
	{0.00, -0.09},  // speaks of us
	{0.00, 3.09},   // reads like an errand
}
