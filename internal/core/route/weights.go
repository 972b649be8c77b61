package route

// The weights of the signals, as "go run ./bench/routing -fit" prints them.
// Fit them again after any change to the analysis, the signals or the default model.

var wordWeights = weightTable{
	{-8.48, -7.04}, // base
	{0.75, 5.87},   // words
	{1.61, 0.92},   // lead
	{10.13, 2.87},  // query covered
	{0.00, 1.93},   // clause covered
	{-2.71, 0.00},  // query not covered
	{3.78, 1.09},   // name covered
	{-2.60, 0.00},  // words in name
	{0.56, 1.38},   // words in summary
	{2.33, 1.76},   // words in details
	{0.00, 1.99},   // words in body
	{2.82, 0.00},   // phrases
	{3.35, 2.64},   // word parts
	{1.73, 0.00},   // synonyms
	{-2.15, 0.00},  // excluded
	{0.84, 0.00},   // named
	{0.46, 0.00},   // does what is asked
	{0.00, -0.97},  // writes unasked
	{1.27, 0.00},   // server named
	{0.00, -0.14},  // server's words
	{0.00, 4.98},   // typical of that server
	{0.00, 3.00},   // earlier prompts
	{0.00, 9.99},   // follow-up
	{0.00, 2.12},   // server in earlier prompts
	{0.00, 0.00},   // meaning
	{0.00, 0.00},   // nearer than others
	{0.00, 0.00},   // meaning of a skill
	{0.00, 0.00},   // meaning without words
	{0.00, 0.00},   // meaning behind the best
	{7.00, 8.00},   // words learned from use
	{6.00, 9.00},   // query covered by use
	{1.50, 1.50},   // wording like a past use
	{0.74, 1.87},   // words not in the catalog
	{-0.75, -1.21}, // name length
	{-0.54, -0.57}, // description length
	{-0.40, 0.00},  // details length
	{0.14, 0.14},   // catalog size
	{-0.82, 0.00},  // is a skill
	{-2.00, -2.00}, // deprecated
	{1.44, 0.71},   // query length
	{-4.44, -4.59}, // talk of code
	{0.00, -0.65},  // opens with an edit
	{0.00, -0.86},  // names a file
	{0.00, 0.04},   // names code
	{0.00, 1.52},   // points outside the code
	{0.00, 0.48},   // speaks of us
}

var meaningWeights = weightTable{
	{-8.99, -6.04}, // base
	{-0.38, 5.98},  // words
	{0.90, 0.49},   // lead
	{10.22, 1.81},  // query covered
	{0.00, 1.88},   // clause covered
	{3.74, 0.00},   // query not covered
	{2.65, 0.31},   // name covered
	{-2.02, 0.00},  // words in name
	{0.25, 0.95},   // words in summary
	{2.49, 1.55},   // words in details
	{0.00, 2.81},   // words in body
	{2.37, 0.00},   // phrases
	{0.84, 0.10},   // word parts
	{1.47, 0.00},   // synonyms
	{-1.79, 0.00},  // excluded
	{1.10, 0.00},   // named
	{0.25, 0.00},   // does what is asked
	{0.00, -0.96},  // writes unasked
	{1.53, 0.00},   // server named
	{0.00, 0.81},   // server's words
	{0.00, 5.59},   // typical of that server
	{0.00, 3.36},   // earlier prompts
	{0.00, 10.08},  // follow-up
	{0.00, 2.00},   // server in earlier prompts
	{1.01, 3.75},   // meaning
	{5.97, 0.94},   // nearer than others
	{0.00, 2.77},   // meaning of a skill
	{13.16, 9.78},  // meaning without words
	{-2.90, -2.33}, // meaning behind the best
	{7.00, 8.00},   // words learned from use
	{6.00, 9.00},   // query covered by use
	{1.50, 1.50},   // wording like a past use
	{-0.63, 1.34},  // words not in the catalog
	{-0.58, -1.19}, // name length
	{-0.40, -0.42}, // description length
	{-0.62, 0.00},  // details length
	{-0.07, -0.06}, // catalog size
	{0.21, 0.00},   // is a skill
	{-2.00, -2.00}, // deprecated
	{1.63, 0.82},   // query length
	{-4.02, -4.52}, // talk of code
	{0.00, -0.69},  // opens with an edit
	{0.00, -0.83},  // names a file
	{0.00, 0.09},   // names code
	{0.00, 1.72},   // points outside the code
	{0.00, 0.61},   // speaks of us
}
