package kube

import "go/types"

// A ListOption is a kind of argument that narrows a List.
type ListOption uint8

// The kinds. The zero value stands for one that a fix cannot test again, such as a field or an index.
const (
	Timeless      ListOption = iota + 1 // no change of an object makes it stop matching: a namespace, a page
	LabelValues                         // a map of labels
	LabelKeys                           // a slice of the labels that must exist
	LabelSelector                       // a parsed selector
	Options                             // a struct of other options
)

// ListOptionOf returns the kind of option that a value of type t is.
func ListOptionOf(t types.Type) ListOption {
	switch {
	case Is(t, ClientPath, "InNamespace", "Limit", "Continue"):
		return Timeless
	case Is(t, ClientPath, "MatchingLabels"):
		return LabelValues
	case Is(t, ClientPath, "HasLabels"):
		return LabelKeys
	case Is(t, LabelsPath, "Selector"):
		return LabelSelector
	case Is(t, ClientPath, "ListOptions", "MatchingLabelsSelector"), IsListOptions(t):
		return Options
	}
	return 0
}

// SelectsEverything reports whether fn returns the selector that matches every object.
func SelectsEverything(fn types.Object) bool { return Name(fn) == LabelsPath+".Everything" }
