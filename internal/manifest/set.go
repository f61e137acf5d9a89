// Package manifest reads a project's roles, workloads, CRDs and webhook configurations from its YAML, as plain data.
//
// A file is either parsed or Unparsed, as a whole. Of an unparsed one, such as a Helm template,
// a Set can only say what it might hold.
package manifest

import (
	"fmt"
	"reflect"

	"golang.org/x/tools/go/analysis"
)

// Analyzer gives rules the manifests. It yields the empty Set: a driver that sees the whole project supplies the real one.
var Analyzer = &analysis.Analyzer{
	Name:       "ctrlvetmanifests",
	Doc:        "stands for the project's YAML",
	Run:        func(*analysis.Pass) (any, error) { return &Set{}, nil },
	ResultType: reflect.TypeFor[*Set](),
}

// A Set holds what the YAML of a project declares, in the order of its files. A nil Set is empty.
type Set struct {
	Files     []string // every file that was read, sorted
	Roles     []*Role
	Bindings  []*Binding
	Workloads []*Workload
	CRDs      []*CRD
	Webhooks  []*Webhook
	Unparsed  []*Unparsed
}

func (s *Set) orEmpty() *Set {
	if s == nil {
		return &Set{}
	}
	return s
}

func (s *Set) add(other *Set) {
	s.Roles = append(s.Roles, other.Roles...)
	s.Bindings = append(s.Bindings, other.Bindings...)
	s.Workloads = append(s.Workloads, other.Workloads...)
	s.CRDs = append(s.CRDs, other.CRDs...)
	s.Webhooks = append(s.Webhooks, other.Webhooks...)
	s.Unparsed = append(s.Unparsed, other.Unparsed...)
}

// A Position is a place in a file. Lines and columns count from 1.
type Position struct {
	File         string
	Line, Column int
}

func (p Position) String() string { return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column) }

func filter[T any](all []T, keep func(T) bool) (kept []T) {
	for _, each := range all {
		if keep(each) {
			kept = append(kept, each)
		}
	}
	return kept
}
