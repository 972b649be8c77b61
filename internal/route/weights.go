package route

// The weights of the signals, as "go run ./bench/routing -fit" prints them.
// Fit them again after any change to the analysis, the signals or the model.

var wordWeights = signals{
	-3.27, // base
	2.11,  // words
	0.85,  // lead
	7.87,  // query covered
	1.55,  // name covered
	1.05,  // words in summary
	1.35,  // words in details
	2.63,  // phrases
	3.47,  // word parts
	2.15,  // synonyms
	-0.97, // excluded
	0.82,  // named
	0.00,  // meaning
	0.00,  // meaning without words
	0.00,  // meaning behind the best
	1.96,  // words not in the catalog
	-1.50, // name length
	-0.65, // description length
	-0.24, // catalog size
}

var meaningWeights = signals{
	-4.70, // base
	2.00,  // words
	-0.12, // lead
	9.03,  // query covered
	1.25,  // name covered
	0.50,  // words in summary
	0.84,  // words in details
	2.52,  // phrases
	2.81,  // word parts
	1.94,  // synonyms
	-0.90, // excluded
	0.81,  // named
	3.95,  // meaning
	8.88,  // meaning without words
	-6.05, // meaning behind the best
	2.28,  // words not in the catalog
	-0.85, // name length
	-0.78, // description length
	-0.06, // catalog size
}
