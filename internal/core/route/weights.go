package route

// The weights of the signals, as "go run ./bench/routing -fit" prints them.
// Fit them again after any change to the analysis, the signals or the default model.

var wordWeights = weightTable{
	{-8.41, -7.24}, // base
	{0.71, 6.09},   // words
	{1.66, 1.22},   // lead
	{10.04, 2.09},  // query covered
	{0.00, 0.77},   // clause covered
	{-2.76, 0.00},  // query not covered
	{3.71, 0.55},   // name covered
	{-2.52, 0.00},  // words in name
	{0.57, 1.25},   // words in summary
	{2.36, 1.68},   // words in details
	{0.00, 1.43},   // words in body
	{2.73, 0.00},   // phrases
	{3.27, 2.38},   // word parts
	{1.60, 0.00},   // synonyms
	{-2.12, 0.00},  // excluded
	{0.88, 0.00},   // named
	{0.48, 0.00},   // does what is asked
	{0.00, -0.86},  // writes unasked
	{1.33, 0.00},   // server named
	{0.00, 0.00},   // server's words
	{0.00, 4.75},   // typical of that server
	{0.00, 2.84},   // earlier prompts
	{0.00, 10.19},  // follow-up
	{0.00, 2.12},   // server in earlier prompts
	{0.00, 0.00},   // meaning
	{0.00, 0.00},   // nearer than others
	{0.00, 0.00},   // meaning of a skill
	{0.00, 0.00},   // meaning without words
	{0.00, 0.00},   // meaning behind the best
	{7.00, 7.00},   // words learned from use
	{6.00, 6.00},   // query covered by use
	{1.50, 1.50},   // wording like a past use
	{0.67, 1.59},   // words not in the catalog
	{-0.77, -1.22}, // name length
	{-0.54, -0.59}, // description length
	{-0.40, 0.00},  // details length
	{0.13, 0.06},   // catalog size
	{-0.85, 0.00},  // is a skill
	{-2.00, -2.00}, // deprecated
	{1.45, 1.10},   // query length
	{-4.46, -4.66}, // talk of code
	{0.00, -0.51},  // opens with an edit
	{0.00, -0.77},  // names a file
	{0.00, 0.02},   // names code
	{0.00, 1.56},   // points outside the code
	{0.00, 0.53},   // speaks of us
}

var meaningWeights = weightTable{
	{-8.91, -6.15}, // base
	{-0.22, 6.29},  // words
	{0.95, 0.77},   // lead
	{10.12, 1.24},  // query covered
	{0.00, 1.09},   // clause covered
	{3.63, 0.00},   // query not covered
	{2.62, 0.10},   // name covered
	{-1.97, 0.00},  // words in name
	{0.26, 0.96},   // words in summary
	{2.46, 1.37},   // words in details
	{0.00, 2.22},   // words in body
	{2.25, 0.00},   // phrases
	{0.50, -0.47},  // word parts
	{1.42, 0.00},   // synonyms
	{-1.81, 0.00},  // excluded
	{1.14, 0.00},   // named
	{0.26, 0.00},   // does what is asked
	{0.00, -0.90},  // writes unasked
	{1.56, 0.00},   // server named
	{0.00, 1.04},   // server's words
	{0.00, 5.84},   // typical of that server
	{0.00, 3.25},   // earlier prompts
	{0.00, 9.58},   // follow-up
	{0.00, 2.19},   // server in earlier prompts
	{1.05, 2.28},   // meaning
	{5.96, 0.85},   // nearer than others
	{0.00, 3.17},   // meaning of a skill
	{13.27, 10.38}, // meaning without words
	{-2.84, -2.84}, // meaning behind the best
	{7.00, 7.00},   // words learned from use
	{6.00, 6.00},   // query covered by use
	{1.50, 1.50},   // wording like a past use
	{-0.70, 1.15},  // words not in the catalog
	{-0.57, -1.12}, // name length
	{-0.39, -0.40}, // description length
	{-0.62, 0.00},  // details length
	{-0.08, -0.03}, // catalog size
	{0.21, 0.00},   // is a skill
	{-2.00, -2.00}, // deprecated
	{1.63, 0.92},   // query length
	{-4.07, -4.76}, // talk of code
	{0.00, -0.56},  // opens with an edit
	{0.00, -0.75},  // names a file
	{0.00, 0.05},   // names code
	{0.00, 2.14},   // points outside the code
	{0.00, 0.63},   // speaks of us
}
