package baseline

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/ctrlvet/ctrlvet/internal/projectfile"
)

// Format describes the baseline file.
var Format = projectfile.Format{
	Name: ".ctrlvet-baseline", MaxKiB: 16 << 10,
	OnConflict: `keep both sides, delete the markers and run "ctrlvet baseline -prune"`,
}

// version is the newest version of the format. Every release reads all earlier ones.
const version = 1

var newHead = []string{
	`# Findings that ctrlvet does not report. "ctrlvet baseline -prune" removes those that are gone.`,
	`# Each line is: file function rule subject level fingerprint context`,
}

// A File is a baseline.
type File struct {
	Path    string
	Content []byte // as it was read; nil if the file is yet to be made
	Entries []Entry

	byDir      map[string][]Entry
	head, tail []string // comments
	notes      map[Entry]note
}

// A note is what people have written about an entry.
type note struct {
	above []string
	after string
}

// A Finder finds the baseline of a folder.
type Finder = projectfile.Finder[File]

// NewFinder returns a Finder that has read nothing yet.
func NewFinder() *Finder { return projectfile.NewFinder(Format, Parse) }

var (
	plainText   = strings.NewReplacer("\uFEFF", "", "\r\n", "\n", "\r", "\n")
	versionLine = regexp.MustCompile(`^version\s+([1-9]\d{0,8})\s*(#.*)?$`)
	entryLine   = regexp.MustCompile(`^("(?:[^"\\]|\\.)*"|\S+)\s+(\S+)\s+(\S+)\s+(\S+)\s+(error|warning|strict)\s+([0-9a-f]{16}:[1-9]\d*)\s+([0-9a-f]{6})(?:\s+(#.*))?$`)
)

// Parse reads a baseline. A file with nothing but comments is an empty one.
func Parse(path string, content []byte) (*File, error) {
	f := &File{Path: path, Content: append([]byte{}, content...), byDir: map[string][]Entry{}, notes: map[Entry]note{}}
	number, hasVersion := 0, false
	for line := range strings.Lines(plainText.Replace(string(content))) {
		number++
		var err error
		switch line = strings.TrimSpace(line); {
		case !utf8.ValidString(line) || strings.ContainsRune(line, 0):
			err = errors.New("this is not UTF-8; save the file in that encoding")
		case line == "":
		case line[0] == '#':
			f.tail = append(f.tail, line)
		case !hasVersion, versionLine.MatchString(line): // a merge of two new baselines may repeat it
			hasVersion, err = true, f.readVersion(line)
		default:
			err = f.readEntry(line)
		}
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, number, err)
		}
	}
	if !hasVersion {
		f.head, f.tail = f.tail, nil
	}
	return f, nil
}

func (f *File) readVersion(line string) error {
	parts := versionLine.FindStringSubmatch(line)
	if parts == nil {
		return fmt.Errorf(`a baseline must start with "version %d"`, version)
	}
	if n, _ := strconv.Atoi(parts[1]); n > version {
		return fmt.Errorf("the file has version %d, and this ctrlvet reads only version %d; install a newer ctrlvet", n, version)
	}
	if parts[2] != "" {
		f.tail = append(f.tail, parts[2])
	}
	f.head, f.tail = union(f.head, f.tail), nil
	return nil
}

func (f *File) readEntry(line string) error {
	parts := entryLine.FindStringSubmatch(line)
	if parts == nil {
		return errors.New(`this is not an entry, which is "file function rule subject level fingerprint context"; ` +
			`restore the line, or delete it and run "ctrlvet baseline"`)
	}
	name, err := parts[1], error(nil)
	if name[0] == '"' {
		name, err = strconv.Unquote(name)
	}
	if name = filepath.FromSlash(name); err != nil || !filepath.IsLocal(name) {
		return fmt.Errorf("%.200s is not the path of a file at or below the baseline's folder", parts[1])
	}
	e := Entry{
		File: filepath.Join(filepath.Dir(f.Path), name), Kind: Kind{parts[2], parts[3], parts[4]},
		Level: parts[5], Fingerprint: parts[6], Context: parts[7],
	}
	// A merge may repeat a line, which must not hide one more finding.
	n, repeated := f.notes[e]
	if !repeated {
		f.Entries = append(f.Entries, e)
		f.byDir[filepath.Dir(e.File)] = append(f.byDir[filepath.Dir(e.File)], e)
	}
	if after := parts[8]; n.after == "" {
		n.after = after
	} else if after != "" && after != n.after {
		f.tail = append(f.tail, after)
	}
	n.above, f.tail = union(n.above, f.tail), nil
	f.notes[e] = n
	return nil
}

// union appends the comments that are not among the earlier ones.
func union(earlier, more []string) []string {
	return append(earlier, slices.DeleteFunc(more, func(line string) bool { return slices.Contains(earlier, line) })...)
}

type notedEntry struct {
	Entry
	note
}

// text returns the content of the file with other entries.
func (f *File) text(entries []notedEntry) []byte {
	lines := slices.Clone(f.head)
	if len(f.Content) == 0 {
		lines = slices.Clone(newHead)
	}
	lines = append(lines, fmt.Sprint("version ", version))
	previous := ""
	for _, e := range slices.SortedFunc(slices.Values(entries), func(a, b notedEntry) int { return compare(a.Entry, b.Entry) }) {
		if e.File != previous {
			// With a line between them, git merges changes to the entries of two files.
			lines, previous = append(lines, ""), e.File
		}
		line := strings.Join([]string{f.spell(e.File), e.Function, e.Rule, e.Subject, e.Level, e.Fingerprint, e.Context, e.after}, " ")
		lines = append(append(lines, e.above...), strings.TrimSpace(line))
	}
	if len(f.tail) > 0 {
		lines = append(append(lines, ""), f.tail...)
	}
	newline := "\n"
	if strings.Contains(string(f.Content), "\r\n") {
		newline = "\r\n"
	}
	return []byte(strings.Join(lines, newline) + newline)
}

func (f *File) spell(file string) string {
	relative, _ := filepath.Rel(filepath.Dir(f.Path), file) // a baseline is above its files
	name := filepath.ToSlash(relative)
	if quoted := strconv.Quote(name); strings.ContainsAny(name, " #") || quoted != `"`+name+`"` {
		return quoted
	}
	return name
}

// compare gives the same order on every system.
func compare(a, b Entry) int {
	return cmp.Or(
		cmp.Compare(filepath.ToSlash(a.File), filepath.ToSlash(b.File)),
		cmp.Compare(a.Function, b.Function), cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Subject, b.Subject),
		len(a.Fingerprint)-len(b.Fingerprint), cmp.Compare(a.Fingerprint, b.Fingerprint),
		cmp.Compare(a.Context, b.Context), cmp.Compare(a.Level, b.Level),
	)
}
