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
	-3.92, // base
	2.85,  // words
	-0.17, // lead
	8.00,  // query covered
	0.88,  // name covered
	0.54,  // words in summary
	1.47,  // words in details
	2.38,  // phrases
	2.64,  // word parts
	2.39,  // synonyms
	-1.06, // excluded
	1.12,  // named
	3.86,  // meaning
	9.74,  // meaning without words
	-5.47, // meaning behind the best
	1.77,  // words not in the catalog
	-0.88, // name length
	-0.82, // description length
	-0.11, // catalog size
}
