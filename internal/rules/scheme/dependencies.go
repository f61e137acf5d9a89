package scheme

import (
	"bytes"
	"regexp"
	"strconv"

	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/model/inventory"
)

// dependencies reads what a dependency registers from its text, since its code is not loaded.
type dependencies struct {
	source func(importPath string) [][]byte
	known  map[string]*dependency
}

type dependency struct {
	text      []byte // of the files that deal with schemes
	isLeaf    bool   // it registers kinds itself, and calls on no other package to do so
	installer string // its AddToScheme, or ""
}

var (
	registers = regexp.MustCompile(`\.Register\(\s*&\w+\{|\.AddKnownTypes\(`)
	installs  = regexp.MustCompile(`(\w+)\.(?:AddToScheme|Install|SchemeBuilder)\b`)
	installer = regexp.MustCompile(`(?m)^(?:func |var |\t)(AddToScheme|Install)(?:\s*=|\(\w+ \*)`)
	remarks   = regexp.MustCompile(`(?m)^\s*//.*$`)
)

func (all dependencies) at(path string) *dependency {
	if all.known[path] != nil {
		return all.known[path]
	}
	d := &dependency{}
	all.known[path] = d
	for _, text := range all.source(path) {
		if bytes.Contains(text, []byte("Scheme")) || registers.Match(text) {
			d.text = append(d.text, remarks.ReplaceAll(text, nil)...)
		}
	}
	d.isLeaf = registers.Match(d.text)
	for _, call := range installs.FindAllSubmatch(d.text, -1) {
		d.isLeaf = d.isLeaf && bytes.HasSuffix(bytes.ToLower(call[1]), []byte("builder"))
	}
	for _, declared := range installer.FindAllSubmatch(d.text, -1) {
		d.installer = string(declared[1])
		if d.installer == "AddToScheme" {
			break
		}
	}
	return d
}

func (all dependencies) of(kind inventory.Kind) *dependency {
	return all.at(kind.Package())
}

// mayInstall reports whether installing a dependency may register a kind that is not the project's own.
func (all dependencies) mayInstall(path string, kind inventory.Kind) bool {
	switch {
	case path == kind.Package():
		return true
	case path == kube.ClientGoSchemePath:
		return kube.InClientGoScheme(kind.Package())
	case kube.IsCoreAPI(path):
		return false
	}
	// A package with no installer of its own adds its kinds to another's builder.
	d := all.at(path)
	return !d.isLeaf || bytes.Contains(d.text, []byte(strconv.Quote(kind.Package()))) || !kube.IsCoreAPI(kind.Package()) && all.of(kind).installer == ""
}
