package kube

import "go/types"

// A ListOption is a kind of argument that narrows a List.
type ListOption uint8

// The kinds. The zero value stands for one that is unknown.
const (
	Timeless      ListOption = iota + 1 // no change of an object makes it stop matching: a namespace, a page
	LabelValues                         // a map of labels
	LabelKeys                           // a slice of the labels that must exist
	LabelSelector                       // a parsed selector
	FieldValues                         // a map of fields or indexes
	Options                             // a struct of other options
)

// ListOptionOf returns the kind of option that a value of type t is.
func ListOptionOf(t types.Type) ListOption {
	switch {
	case Is(t, ClientPath, "InNamespace", "Limit", "Continue"):
		return Timeless
	case Is(t, ClientPath, "MatchingLabels"), Is(t, LabelsPath, "Set"):
		return LabelValues
	case Is(t, ClientPath, "HasLabels"):
		return LabelKeys
	case Is(t, LabelsPath, "Selector"):
		return LabelSelector
	case Is(t, ClientPath, "MatchingFields"), Is(t, fieldsPath, "Set"):
		return FieldValues
	case Is(t, ClientPath, "ListOptions", "MatchingLabelsSelector", "MatchingFieldsSelector"), IsListOptions(t):
		return Options
	}
	return 0
}

const fieldsPath = "k8s.io/apimachinery/pkg/fields"

// IsFieldSelector reports whether t is a parsed field selector.
func IsFieldSelector(t types.Type) bool { return Is(t, fieldsPath, "Selector") }

// SelectsFromSet reports whether fn turns a map of labels or fields, its only operand, into a selector.
func SelectsFromSet(fn types.Object) bool {
	path := PathOf(fn)
	return (path == LabelsPath || path == fieldsPath) && (hasPrefix(fn.Name(), "SelectorFrom", "AsSelector") || fn.Name() == "FormatLabels")
}

// SelectsEverything reports whether fn returns the selector that matches every object.
func SelectsEverything(fn types.Object) bool {
	return Name(fn) == LabelsPath+".Everything" || Name(fn) == fieldsPath+".Everything"
}

// SelectsOneField reports whether fn makes a selector from a field and the value that it must have.
func SelectsOneField(fn types.Object) bool { return Name(fn) == fieldsPath+".OneTermEqualSelector" }
