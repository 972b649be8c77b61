package route

// The weights of the signals, as "go run ./bench/routing -fit" prints them.
// Fit them again after any change to the analysis, the signals or the default model.

var wordWeights = weightTable{
	{-8.39, -7.41}, // base
	{0.71, 6.08},   // words
	{1.67, 1.27},   // lead
	{9.97, 1.85},   // query covered
	{0.00, 0.83},   // clause covered
	{-2.76, 0.00},  // query not covered
	{3.71, 0.60},   // name covered
	{-2.52, 0.00},  // words in name
	{0.57, 1.25},   // words in summary
	{2.36, 1.64},   // words in details
	{0.00, 1.41},   // words in body
	{2.74, 0.00},   // phrases
	{3.26, 2.05},   // word parts
	{1.61, 0.00},   // synonyms
	{-2.11, 0.00},  // excluded
	{0.88, 0.00},   // named
	{0.48, 0.00},   // does what is asked
	{0.00, -0.92},  // writes unasked
	{1.33, 0.00},   // server named
	{0.00, -0.01},  // server's words
	{0.00, 5.69},   // typical of that server
	{0.00, 2.85},   // earlier prompts
	{0.00, 9.92},   // follow-up
	{0.00, 2.39},   // server in earlier prompts
	{0.00, 0.00},   // meaning
	{0.00, 0.00},   // nearer than others
	{0.00, 0.00},   // meaning of a skill
	{0.00, 0.00},   // meaning without words
	{0.00, 0.00},   // meaning behind the best
	{7.00, 7.00},   // words learned from use
	{6.00, 6.00},   // query covered by use
	{1.50, 1.50},   // wording like a past use
	{0.65, 1.53},   // words not in the catalog
	{-0.76, -1.07}, // name length
	{-0.53, -0.50}, // description length
	{-0.40, 0.00},  // details length
	{0.13, 0.07},   // catalog size
	{-0.87, 0.00},  // is a skill
	{-2.00, -2.00}, // deprecated
	{1.44, 1.04},   // query length
	{-4.47, -4.73}, // talk of code
	{0.00, -0.48},  // opens with an edit
	{0.00, -0.78},  // names a file
	{0.00, 0.00},   // names code
	{0.00, 1.99},   // points outside the code
	{0.00, 0.52},   // speaks of us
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
