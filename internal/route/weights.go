package route

// The weights of the signals, as "go run ./bench/routing -fit" prints them.
// Fit them again after any change to the analysis, the signals or the model.

var wordWeights = signals{
	-2.67, // base
	2.36,  // words
	1.00,  // lead
	6.66,  // query covered
	1.36,  // name covered
	1.37,  // words in summary
	1.63,  // words in details
	2.64,  // phrases
	2.85,  // word parts
	2.74,  // synonyms
	-1.02, // excluded
	0.92,  // named
	0.00,  // meaning
	0.00,  // meaning without words
	0.00,  // meaning behind the best
	1.44,  // words not in the catalog
	-1.52, // name length
	-0.65, // description length
	-0.30, // catalog size
}

var meaningWeights = signals{
	-3.94, // base
	2.84,  // words
	-0.19, // lead
	8.02,  // query covered
	0.83,  // name covered
	0.49,  // words in summary
	1.49,  // words in details
	2.37,  // phrases
	2.58,  // word parts
	2.54,  // synonyms
	-1.04, // excluded
	1.11,  // named
	4.11,  // meaning
	11.25, // meaning without words
	-4.96, // meaning behind the best
	1.78,  // words not in the catalog
	-0.92, // name length
	-0.77, // description length
	-0.11, // catalog size
}
