package baseline

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// A Package is the code in which findings are matched with entries.
type Package struct {
	ImportPath string
	Files      []string // whole paths, in one folder
}

// Match gives each finding its fingerprint, and returns the entries that record
// findings. An entry records one at most. The findings must be all that the
// package has, wanted or not: else one's entry could hide another. f may be nil.
func (f *File) Match(pkg Package, findings []*Entry) map[*Entry]Entry {
	var entries []Entry
	if f != nil && len(findings) > 0 {
		entries = f.byDir[filepath.Dir(findings[0].File)]
	}
	free := map[Kind][]Entry{}
	for _, e := range entries {
		// A file that is left out of this build may have a function of the same name.
		if slices.Contains(pkg.Files, e.File) || isGone(e.File) {
			free[e.Kind] = append(free[e.Kind], e)
		}
	}
	matches, inherited := map[*Entry]Entry{}, map[string]bool{}
	for least := sameContext + sameLevel + sameFile; least >= sameLevel; least-- {
		for _, finding := range findings {
			if _, done := matches[finding]; done {
				continue
			}
			kin := free[finding.Kind]
			if i := slices.IndexFunc(kin, func(e Entry) bool { return likeness(e, *finding) >= least }); i >= 0 {
				e := kin[i]
				matches[finding], free[finding.Kind] = e, slices.Delete(kin, i, i+1)
				if !inherited[e.Fingerprint] { // two branches may have given the same one
					finding.Fingerprint, inherited[e.Fingerprint] = e.Fingerprint, true
				}
			}
		}
	}
	number(pkg.ImportPath, findings, entries)
	return matches
}

// What an entry may share with a finding of its kind. Each outweighs all before it.
const (
	sameFile = 1 << iota
	sameLevel
	sameContext
)

func likeness(a, b Entry) (sum int) {
	if a.File == b.File {
		sum += sameFile
	}
	if a.Level == b.Level {
		sum += sameLevel
	}
	if a.Context == b.Context {
		sum += sameContext
	}
	return sum
}

func isGone(file string) bool {
	_, err := os.Lstat(file)
	return errors.Is(err, fs.ErrNotExist)
}
