package lsp

import (
	"bytes"
	"context"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"slices"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"
	"golang.org/x/mod/modfile"

	"github.com/ctrlvet/ctrlvet/internal/paths"
)

// A document is a file that is open in the editor.
type document struct {
	uri     uri.URI // as the editor spells it
	version int32
	text    []byte
	// checked is the last text that parsed. While the user types, it stands in for the text.
	checked []byte
	primed  bool
}

func (d *document) update(version int32, text string) {
	d.version, d.text = version, []byte(text)
	if d.checked == nil || filepath.Ext(d.uri.FsPath()) != ".go" || parses(d.text) {
		d.checked = d.text
	}
}

func parses(src []byte) bool {
	_, err := parser.ParseFile(token.NewFileSet(), "", src, parser.SkipObjectResolution)
	return err == nil
}

func (d *document) isCurrent() bool { return bytes.Equal(d.text, d.checked) }

func (s *server) DidOpen(_ context.Context, params *protocol.DidOpenTextDocumentParams) error {
	item := params.TextDocument
	if !item.URI.IsFile() {
		return nil
	}
	path := filepath.Clean(item.URI.FsPath())
	s.documents[path] = &document{uri: item.URI}
	s.documents[path].update(item.Version, item.Text)
	s.addModuleOf(path)
	s.recheck()
	return nil
}

func (s *server) DidChange(_ context.Context, params *protocol.DidChangeTextDocumentParams) error {
	d := s.documents[filepath.Clean(params.TextDocument.URI.FsPath())]
	for _, change := range params.ContentChanges {
		if whole, ok := change.(*protocol.TextDocumentContentChangeWholeDocument); ok && d != nil {
			if d.update(params.TextDocument.Version, whole.Text); d.isCurrent() {
				s.recheck()
			}
		}
	}
	return nil
}

func (s *server) DidClose(_ context.Context, params *protocol.DidCloseTextDocumentParams) error {
	delete(s.documents, filepath.Clean(params.TextDocument.URI.FsPath()))
	s.recheck()
	return nil
}

func (s *server) DidSave(context.Context, *protocol.DidSaveTextDocumentParams) error {
	s.recheck()
	return nil
}

func (s *server) DidChangeWatchedFiles(context.Context, *protocol.DidChangeWatchedFilesParams) error {
	s.recheck()
	return nil
}

// addModuleOf has the module of a file checked from now on, unless it is a dependency, whose files are read-only.
func (s *server) addModuleOf(path string) {
	dir := paths.Enclosing(filepath.Dir(path), "go.mod")
	info, err := os.Stat(filepath.Join(dir, "go.mod"))
	if err != nil || info.Mode().Perm()&0o222 == 0 || isGoItself(dir) ||
		slices.ContainsFunc(s.folders, func(folder string) bool { return paths.Contains(folder, dir) }) {
		return
	}
	s.folders = append(slices.DeleteFunc(slices.Clone(s.folders), func(folder string) bool { return paths.Contains(dir, folder) }), dir)
}

// isGoItself recognises the standard library, into which "go to definition" leads.
func isGoItself(dir string) bool {
	content, _ := os.ReadFile(filepath.Join(dir, "go.mod")) // the check reports what is wrong with it
	return modfile.ModulePath(content) == "std"
}

// overlay returns the documents that differ from their files.
func (s *server) overlay() map[string][]byte {
	overlay := map[string][]byte{}
	for path, d := range s.documents {
		if saved, err := os.ReadFile(path); err != nil || !bytes.Equal(saved, d.checked) {
			overlay[path] = d.checked
		}
	}
	return overlay
}

// textOf returns a file as the user has it now.
func (s *server) textOf(path string) []byte {
	if d := s.documents[path]; d != nil {
		return d.text
	}
	saved, _ := os.ReadFile(path) // then nothing fits it
	return saved
}

func (s *server) uriOf(path string) uri.URI {
	if d := s.documents[path]; d != nil {
		return d.uri
	}
	return uri.File(path)
}
