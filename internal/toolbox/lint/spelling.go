package lint

import "strings"

// nearest returns the word that typed is a slip for, or "".
func nearest(typed string, words []string) (best string) {
	typed = strings.ToLower(typed)
	least := 2 + len(typed)/8
	for _, word := range words {
		if max(len(word)-len(typed), len(typed)-len(word)) < least {
			if d := distance(typed, strings.ToLower(word)); d < least {
				best, least = word, d
			}
		}
	}
	return best
}

// distance counts the insertions, deletions, changes and swaps between two words.
func distance(a, b string) int {
	before, above, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		before, above, row = above, row, before
		row[0] = i + 1
		for j := range len(b) {
			row[j+1] = 1 + min(row[j], above[j], above[j+1])
			if a[i] == b[j] {
				row[j+1] = above[j]
			} else if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], before[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
