package route

// The weights of the signals, as "go run ./bench/routing -fit" prints them.
// Fit them again after any change to the analysis, the signals or the model.

var wordWeights = signals{
	-2.96, // base
	1.16,  // words
	0.80,  // lead
	7.86,  // query covered
	2.84,  // covered by details alone
	1.78,  // name covered
	1.05,  // words in summary
	2.74,  // words in details
	2.69,  // phrases
	3.87,  // word parts
	2.30,  // synonyms
	-0.96, // excluded
	0.76,  // named
	0.00,  // meaning
	0.00,  // meaning without words
	0.00,  // meaning behind the best
	1.72,  // words not in the catalog
	-1.38, // name length
	-0.54, // description length
	-0.57, // details length
	-0.30, // catalog size
}

var meaningWeights = signals{
	-4.59, // base
	1.28,  // words
	-0.09, // lead
	8.86,  // query covered
	2.89,  // covered by details alone
	1.42,  // name covered
	0.52,  // words in summary
	1.96,  // words in details
	2.49,  // phrases
	3.03,  // word parts
	2.06,  // synonyms
	-0.88, // excluded
	0.81,  // named
	4.10,  // meaning
	8.24,  // meaning without words
	-5.49, // meaning behind the best
	2.15,  // words not in the catalog
	-0.80, // name length
	-0.65, // description length
	-0.49, // details length
	-0.12, // catalog size
}
