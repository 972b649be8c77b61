package route

// The weights of the signals, as "go run ./bench/routing -fit" prints them.
// Fit them again after any change to the analysis, the signals or the model.

var wordWeights = signals{
	-3.67, // base
	1.47,  // words
	0.84,  // lead
	7.83,  // query covered
	0.97,  // covered by details alone
	1.81,  // name covered
	1.13,  // words in summary
	1.79,  // words in details
	2.88,  // phrases
	3.72,  // word parts
	2.16,  // synonyms
	-0.82, // excluded
	0.76,  // named
	0.00,  // meaning
	0.00,  // meaning without words
	0.00,  // meaning behind the best
	1.52,  // words not in the catalog
	-1.22, // name length
	-0.38, // description length
	-0.24, // details length
	-0.23, // catalog size
}

var meaningWeights = signals{
	-4.92, // base
	1.60,  // words
	-0.15, // lead
	9.01,  // query covered
	1.12,  // covered by details alone
	1.46,  // name covered
	0.59,  // words in summary
	1.11,  // words in details
	2.69,  // phrases
	2.99,  // word parts
	1.97,  // synonyms
	-0.75, // excluded
	0.79,  // named
	3.65,  // meaning
	9.07,  // meaning without words
	-5.83, // meaning behind the best
	1.98,  // words not in the catalog
	-0.67, // name length
	-0.55, // description length
	-0.19, // details length
	-0.05, // catalog size
}
