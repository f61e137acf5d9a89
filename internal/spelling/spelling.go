// Package spelling finds the name that a user probably meant.
package spelling

import "math"

// Nearest returns the first of the names that is fewest edits away from word, and that number.
func Nearest(word string, names []string) (nearest string, edits int) {
	edits = math.MaxInt
	for _, name := range names {
		if d := editDistance(word, name); d < edits {
			nearest, edits = name, d
		}
	}
	return nearest, edits
}

func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
