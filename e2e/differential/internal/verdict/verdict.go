// Package verdict is what the binary that runs the programs tells the test.
package verdict

import "slices"

// A Property is something that every fix must have.
type Property string

// The first three are read from the code, and the others from running it.
const (
	Compiles      Property = "compiles"
	KeepsComments Property = "comments"
	EndsFinding   Property = "finding"
	SameAlone     Property = "alone"
	SafeWithRival Property = "rival"
	StillDenies   Property = "denies"
)

// Properties lists them all.
var Properties = []Property{Compiles, KeepsComments, EndsFinding, SameAlone, SafeWithRival, StillDenies}

// A Harm is one way in which a fix lacks a property.
type Harm struct {
	Property             Property
	Scenario, Difference string
}

// Breaks reports whether any of the harms is to the property.
func Breaks(harms []Harm, property Property) bool {
	return slices.ContainsFunc(harms, func(h Harm) bool { return h.Property == property })
}

// A Report covers all the programs that were run.
type Report struct {
	Runs  int
	Harms map[string][]Harm // by the program's name
}

// FileVariable is the environment variable with the report's path. Standard output belongs to the programs.
const FileVariable = "CTRLVET_DIFFERENTIAL_REPORT"
