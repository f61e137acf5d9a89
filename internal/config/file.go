package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/ctrlvet/ctrlvet/internal/projectfile"
)

// Format describes the configuration file.
var Format = projectfile.Format{Name: ".ctrlvet.yaml", Misnomer: ".ctrlvet.yml", MaxKiB: 64, OnConflict: "resolve it"}

const (
	// version is the newest version of the format. Every release reads all earlier ones.
	version = 1
	// maxExpandedKiB bounds a file with its aliases written out.
	maxExpandedKiB = 256
)

type file struct {
	path string
	Settings
	overrides []pathSettings
}

type pathSettings struct {
	paths []*regexp.Regexp
	Settings
}

func (p Parser) parseFile(path string, content []byte) (*file, error) {
	f := &file{path: path}
	err := p.readFile(f, content)
	if at, ok := errors.AsType[*fault](err); ok {
		return nil, fmt.Errorf("%s:%d: %w", path, at.line, err)
	}
	if err != nil {
		cause := strings.TrimPrefix(err.Error(), "yaml: ")
		if strings.HasSuffix(cause, "cannot start any token") {
			cause += "; indent with spaces, not tabs, and quote a value that starts with a sign"
		}
		if located, ok := strings.CutPrefix(cause, "line "); ok {
			return nil, fmt.Errorf("%s:%s", path, located)
		}
		return nil, fmt.Errorf("%s: %s", path, cause)
	}
	return f, nil
}

func (p Parser) readFile(f *file, content []byte) error {
	top, err := onlyDocument(content)
	if top == nil || err != nil {
		return err
	}
	if at := weigh(top, new(maxExpandedKiB<<10)); at != nil {
		return faultAt(at, "with its aliases written out, the file is larger than the limit of %d KiB", maxExpandedKiB)
	}
	// The version comes first: it explains the keys that this release does not know.
	if top.Kind == yaml.MappingNode {
		for pair := range slices.Chunk(top.Content, 2) {
			if pair[0].Value == "version" {
				if err := checkVersion(unalias(pair[1])); err != nil {
					return err
				}
			}
		}
	}
	return subjected("the file", p.readKeys(top, topOfFile, &f.Settings,
		section{"version", checkVersion},
		section{"overrides", func(list *yaml.Node) error { return p.readOverrides(f, list) }},
	))
}

// onlyDocument returns nil for a file that holds nothing but comments.
func onlyDocument(content []byte) (top *yaml.Node, err error) {
	for decoder := yaml.NewDecoder(bytes.NewReader(content)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return top, nil
		case err != nil:
			return nil, err
		case isNull(document.Content[0]):
		case top != nil:
			return nil, faultAt(&document, "a second YAML document starts here; the file may hold only one")
		default:
			top = document.Content[0]
		}
	}
}

func checkVersion(value *yaml.Node) error {
	// golangci-lint's file quotes its version, so people do that here too.
	switch n, err := strconv.Atoi(value.Value); {
	case err != nil || n < 1:
		return faultAt(value, "version must be %d", version)
	case n > version:
		return faultAt(value, "the file has version %d, and this ctrlvet reads only version %d; install a newer ctrlvet", n, version)
	}
	return nil
}

func (p Parser) readOverrides(f *file, list *yaml.Node) error {
	if list.Kind != yaml.SequenceNode {
		return mismatch(list, `a list, in which each item starts with "- paths:"`)
	}
	for _, item := range list.Content {
		var o pathSettings
		paths := section{"paths", func(value *yaml.Node) error { return addPatterns(&o.paths, value) }}
		if err := p.readKeys(unalias(item), override, &o.Settings, paths); err != nil {
			return subjected("an override", err)
		}
		if len(o.paths) == 0 {
			return faultAt(item, "this override has no paths")
		}
		f.overrides = append(f.overrides, o)
	}
	return nil
}
