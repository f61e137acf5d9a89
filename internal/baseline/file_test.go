package baseline_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ctrlvet/ctrlvet/internal/baseline"
	"github.com/ctrlvet/ctrlvet/internal/testmodule"
)

func read(t *testing.T, dir, content string) (*baseline.File, error) {
	t.Helper()
	testmodule.Write(t, filepath.Join(dir, ".ctrlvet-baseline"), content)
	return baseline.NewFinder().For(dir)
}

func rewritten(f *baseline.File) string { return string(f.Review(blind).Text(true)) }

// blind is a run that has looked at nothing.
var blind = baseline.Run{Asks: func(string, string) bool { return false }}

func TestVersion1HoweverItIsSaved(t *testing.T) {
	sample, dir := strings.ReplaceAll(testmodule.Read(t, "testdata/version1"), "\r\n", "\n"), t.TempDir()
	entry := func(file, function, rule, subject, level, fingerprint, context string) baseline.Entry {
		return baseline.Entry{
			File: filepath.Join(dir, file), Kind: baseline.Kind{Function: function, Rule: rule, Subject: subject},
			Level: level, Fingerprint: fingerprint, Context: context,
		}
	}
	want := []baseline.Entry{
		entry("a b/#é.go", "-", "ctrlvet", "comment", "error", "00000000000000aa:1", "0000aa"),
		entry("p/p.go", "T.Start", "listupdate", "Update(Pod)", "warning", "00000000000000bb:2", "0000bb"),
		entry("p/p.go", "T.Start", "listupdate", "Update(Pod)", "error", "00000000000000bb:10", "0000cc"),
		entry("p/p_test.go", "TestP", "ruleofalaterrelease", ".Labels", "strict", "00000000000000dd:1", "0000dd"),
	}
	crlf := strings.ReplaceAll(sample, "\n", "\r\n")
	for name, c := range map[string]struct{ content, rewritten string }{
		"as it is":         {sample, sample},
		"CRLF":             {crlf, crlf},
		"CR":               {strings.ReplaceAll(sample, "\n", "\r"), sample},
		"BOM":              {"\uFEFF" + sample, sample},
		"blank lines":      {"\n" + strings.ReplaceAll(sample, "\n", "\n \n"), sample},
		"no final newline": {strings.TrimSpace(sample), sample},
		"aligned":          {strings.ReplaceAll(sample, " listupdate ", "\t listupdate\t"), sample},
		"merged by union":  {sample[:strings.Index(sample, "# The end")] + sample, sample},
	} {
		f, err := read(t, dir, c.content)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if !slices.Equal(f.Entries, want) || rewritten(f) != c.rewritten {
			t.Errorf("%s: got\n%v\nand wrote\n%s", name, f.Entries, rewritten(f))
		}
		if slices.Reverse(f.Entries); rewritten(f) != c.rewritten {
			t.Errorf("%s: the entries are not sorted:\n%s", name, rewritten(f))
		}
	}
}

func TestFaults(t *testing.T) {
	const rest = " F listupdate Update(Pod) error 00000000000000bb:1 0000bb\n"
	for _, c := range []struct{ content, want string }{
		{"version 2\nanything", ":1: the file has version 2, and this ctrlvet reads only version 1; install a newer ctrlvet"},
		{"# head\np.go" + rest, `:2: a baseline must start with "version 1"`},
		{"version 1\n\np.go F listupdate\n", ":3: this is not an entry"},
		{"version 1\n../p.go" + rest, ":2: ../p.go is not the path of a file at or below"},
		{"version 1\n\"\\q\"" + rest, "is not the path of a file"},
		{"version 1\r\n<<<<<<< HEAD\r\np.go" + rest, ":2: this is the marker of a merge conflict; keep both sides"},
		{"\xff\xfev\x00e\x00", ":1: this is not UTF-8"},
		{strings.Repeat("#", 16<<20+1), ": the file is larger than the limit of 16384 KiB"},
	} {
		if _, err := read(t, t.TempDir(), c.content); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.60q gave %v, want %s", c.content, err, c.want)
		}
	}
}
