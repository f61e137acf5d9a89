package lsp_test

import (
	"bytes"
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"github.com/ctrlvet/ctrlvet/internal/check"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/lsp"
	"github.com/ctrlvet/ctrlvet/internal/patch"
	"github.com/ctrlvet/ctrlvet/internal/testmodule"
)

// toy reports the first "bad" in a.go, and its fix makes that "good". Other words in the file make it fail or hang.
type toy struct{ hanging chan bool }

func (c toy) Check(ctx context.Context, dir string, overlay map[string][]byte) (*check.Result, error) {
	name := filepath.Join(dir, "a.go")
	file := &check.File{Name: name, Content: overlay[name]}
	if file.Content == nil {
		file.Content, _ = os.ReadFile(name)
	}
	switch text := string(file.Content); {
	case strings.Contains(text, "hang"):
		c.hanging <- true
		<-ctx.Done()
	case strings.Contains(text, "misconfigured"):
		return nil, errors.New("a faulty setting")
	case strings.Contains(text, "illTyped"):
		return &check.Result{Failures: []check.Failure{{Dir: dir, Files: []string{name}, Errors: []check.Error{{Message: "a type error"}}}}}, nil
	}
	result := &check.Result{Files: []string{name}}
	if offset := bytes.Index(file.Content, []byte("bad")); offset >= 0 {
		f := check.Finding{Rule: "listupdate", Message: "it is bad (listupdate)", Level: finding.Warning, File: file}
		f.Start.Filename, f.Start.Offset = name, offset
		f.Start.Line, f.Start.Column = file.Position(offset)
		f.End.Line, f.End.Column = file.Position(offset + len("bad"))
		f.Trace = []check.Step{{File: file, Step: finding.Step{Pos: finding.SourcePos{File: name, Line: 1, Column: 9}, Note: "it starts here"}}}
		f.Fix = &check.Fix{Message: "Make it good", File: file, Edits: []patch.Edit{{Start: offset, End: offset + len("bad"), New: "good"}}}
		result.Findings = append(result.Findings, f)
	}
	return result, nil
}

func (toy) Done() {}

// An editor has a.go open.
type editor struct {
	protocol.UnimplementedClient
	t         *testing.T
	server    protocol.Server
	toy       toy
	file      uri.URI
	version   int32
	published chan *protocol.PublishDiagnosticsParams
	messages  chan string
	ended     chan error
}

func (e *editor) PublishDiagnostics(_ context.Context, params *protocol.PublishDiagnosticsParams) error {
	e.published <- params
	return nil
}

func (e *editor) ShowMessage(_ context.Context, params *protocol.ShowMessageParams) error {
	e.messages <- params.Message
	return nil
}

func open(t *testing.T, text string, encodings ...protocol.PositionEncodingKind) *editor {
	dir := testmodule.Extract(t, "-- go.mod --\nmodule m\n-- a.go --\npackage m\n")
	e := &editor{
		t: t, toy: toy{make(chan bool, 9)}, file: uri.File(filepath.Join(dir, "a.go")),
		published: make(chan *protocol.PublishDiagnosticsParams, 9), messages: make(chan string, 9), ended: make(chan error, 1),
	}
	near, far := net.Pipe()
	go func() { e.ended <- lsp.Serve(context.Background(), far, e.toy, "test") }()
	t.Cleanup(func() { _ = near.Close() })
	_, _, e.server = protocol.NewClient(t.Context(), e, jsonrpc2.NewStream(near))
	if _, err := e.server.CodeAction(t.Context(), new(protocol.CodeActionParams)); err == nil {
		t.Error("a request before initialize is answered")
	}
	_, err := e.server.Initialize(t.Context(), &protocol.InitializeParams{Capabilities: protocol.ClientCapabilities{General: &protocol.GeneralClientCapabilities{PositionEncodings: encodings}}})
	e.must(err)
	e.must(e.server.DidOpen(t.Context(), &protocol.DidOpenTextDocumentParams{TextDocument: protocol.TextDocumentItem{URI: e.file, Text: text}}))
	return e
}

func (e *editor) must(err error) {
	e.t.Helper()
	if err != nil {
		e.t.Fatal(err)
	}
}

func (e *editor) change(text string) {
	e.version++
	e.must(e.server.DidChange(e.t.Context(), &protocol.DidChangeTextDocumentParams{
		TextDocument:   protocol.VersionedTextDocumentIdentifier{TextDocumentIdentifier: protocol.TextDocumentIdentifier{URI: e.file}, Version: e.version},
		ContentChanges: []protocol.TextDocumentContentChangeEvent{&protocol.TextDocumentContentChangeWholeDocument{Text: text}},
	}))
}

// next returns the next diagnostics, which must be about the latest text.
func (e *editor) next() []protocol.Diagnostic {
	e.t.Helper()
	params := <-e.published
	if version, _ := params.Version.Get(); params.URI != e.file || version != e.version {
		e.t.Fatalf("at version %d, got %+v", e.version, params)
	}
	return params.Diagnostics
}

// actions returns the new text of each action on a line, by title.
func (e *editor) actions(line uint32) map[string]string {
	at := protocol.Position{Line: line}
	actions, err := e.server.CodeAction(e.t.Context(), &protocol.CodeActionParams{TextDocument: protocol.TextDocumentIdentifier{URI: e.file}, Range: protocol.Range{Start: at, End: at}})
	e.must(err)
	texts := map[string]string{}
	for _, offer := range actions {
		action := offer.(*protocol.CodeAction)
		for _, edit := range action.Edit.Changes[e.file] {
			texts[action.Title] += edit.NewText
		}
	}
	return texts
}

const faulty = "package m\r\n\r\nfunc f() {\r\n\tg(\"é😀\", bad)\r\n}\r\n"

func TestColumnsAreCountedAsAsked(t *testing.T) {
	for kind, want := range map[protocol.PositionEncodingKind]uint32{"utf-8": 13, "utf-16": 10, "utf-32": 9, "unknown": 10} {
		if got := open(t, faulty, kind).next()[0].Range; got.Start != (protocol.Position{Line: 3, Character: want}) || got.End.Character != want+3 {
			t.Errorf("%s: got %v, want column %d", kind, got, want)
		}
	}
}

func TestFindingOfAnUnsavedBuffer(t *testing.T) {
	e := open(t, faulty)
	d := e.next()[0]
	if d.Message != protocol.String("it is bad") || d.Severity != protocol.DiagnosticSeverityWarning || !strings.HasSuffix(string(d.CodeDescription.Href), "rules/listupdate.md") ||
		len(d.RelatedInformation) != 1 || d.RelatedInformation[0].Location.Range.Start.Character != 8 {
		t.Errorf("got %+v", d)
	}
	actions := e.actions(3)
	if actions["Make it good"] != "\tg(\"é😀\", good)\r\n" || actions["Ignore this finding of listupdate"] != "\t//lint:ignore listupdate TODO: say why\r\n" || len(e.actions(0)) > 0 {
		t.Errorf("got %q", actions)
	}
	e.change("package m\n")
	if left := e.next(); len(left) > 0 {
		t.Errorf("left: %v", left)
	}
}

func TestFindingsStayWhileTheCodeIsBroken(t *testing.T) {
	for _, broken := range []string{faulty + "func (", faulty + "var illTyped int"} {
		e := open(t, faulty)
		e.next()
		e.change(broken)
		if actions := e.actions(3); len(actions) > 0 {
			t.Errorf("actions for an older text: %q", actions)
		}
		e.change("\n" + faulty)
		if got := e.next(); len(got) != 1 || got[0].Range.Start.Line != 4 {
			t.Errorf("got %v", got)
		}
	}
}

func TestUncheckedCodeDoesNotLookClean(t *testing.T) {
	if got := open(t, faulty+"var illTyped int").next(); len(got) != 1 || got[0].Message != protocol.String("this file was not checked: a type error") {
		t.Errorf("got %v", got)
	}
	if got := <-open(t, faulty+"var misconfigured int").messages; !strings.Contains(got, "a faulty setting") {
		t.Errorf("got %q", got)
	}
}

func TestStaleWorkIsCancelled(t *testing.T) {
	e := open(t, faulty+"var hang int")
	<-e.toy.hanging
	e.change("\n" + faulty)
	if got := e.next(); !slices.ContainsFunc(got, func(d protocol.Diagnostic) bool { return d.Range.Start.Line == 4 }) {
		t.Errorf("got %v", got)
	}
}

func TestExit(t *testing.T) {
	for _, orderly := range []bool{true, false} {
		e := open(t, faulty)
		if e.next(); orderly {
			e.must(e.server.Shutdown(t.Context()))
		}
		e.must(e.server.Exit(t.Context()))
		if err := <-e.ended; (err == nil) != orderly {
			t.Errorf("after a shutdown: %t; got %v", orderly, err)
		}
	}
}
