//go:build unix

package bench

import (
	"context"
	"io"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"github.com/ctrlvet/ctrlvet/internal/cache"
)

// BenchmarkEditor times the language server from an edit to the findings of that file, against an uncached run.
func BenchmarkEditor(b *testing.B) {
	b.Setenv(cache.Variable, b.TempDir())
	code := newEditedModule(b, *dir)
	var base cost
	b.Run("uncached", func(b *testing.B) {
		base = measure(b, func() *exec.Cmd { return ctrlvet(b, code.dir, uncached) }, 0, 1)
	})
	b.Run("edit", func(b *testing.B) {
		e := startEditor(b, code)
		for b.Loop() {
			e.edit()
		}
		wall := b.Elapsed() / time.Duration(b.N)
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(wall.Seconds(), "s-wall")
		b.ReportMetric(wall.Seconds()/base.wall.Seconds(), "x-wall")
	})
}

// BenchmarkManyEdits compares the server's memory during the last hundred of a thousand edits with that during the first hundred.
func BenchmarkManyEdits(b *testing.B) {
	b.Setenv(cache.Variable, b.TempDir())
	e := startEditor(b, newEditedModule(b, *dir))
	for b.Loop() {
		var peaks [10]float64
		for i := range 1000 {
			if e.edit(); i%10 == 9 {
				peaks[i/100] = max(peaks[i/100], e.residentMB())
			}
		}
		b.ReportMetric(peaks[9], "MB")
		b.ReportMetric(peaks[9]/peaks[0], "x-MB")
	}
}

type editor struct {
	protocol.UnimplementedClient
	b        *testing.B
	code     *editedModule
	process  *exec.Cmd
	server   protocol.Server
	version  int32
	answered chan int32
}

// startEditor returns when the server has checked the first edit.
func startEditor(b *testing.B, code *editedModule) *editor {
	e := &editor{b: b, code: code, process: exec.CommandContext(b.Context(), built(b, "ctrlvet"), "lsp"), answered: make(chan int32, 1)}
	var stream struct {
		io.Reader
		io.WriteCloser
	}
	var err error
	stream.Reader, err = e.process.StdoutPipe()
	e.must(err)
	stream.WriteCloser, err = e.process.StdinPipe()
	e.must(err)
	e.must(e.process.Start())
	b.Cleanup(func() { _ = e.process.Wait() }) // it is killed
	_, _, e.server = protocol.NewClient(b.Context(), e, jsonrpc2.NewStream(stream))
	_, err = e.server.Initialize(b.Context(), new(protocol.InitializeParams))
	e.must(err)
	e.must(e.server.DidOpen(b.Context(), &protocol.DidOpenTextDocumentParams{TextDocument: protocol.TextDocumentItem{URI: uri.File(code.file), Text: code.before + code.after}}))
	<-e.answered
	e.edit()
	return e
}

func (e *editor) must(err error) {
	if err != nil {
		e.b.Fatal(err)
	}
}

func (e *editor) PublishDiagnostics(_ context.Context, params *protocol.PublishDiagnosticsParams) error {
	if version, _ := params.Version.Get(); params.URI.FsPath() == e.code.file {
		e.answered <- version
	}
	return nil
}

func (e *editor) edit() {
	e.version++
	e.must(e.server.DidChange(e.b.Context(), &protocol.DidChangeTextDocumentParams{
		TextDocument:   protocol.VersionedTextDocumentIdentifier{TextDocumentIdentifier: protocol.TextDocumentIdentifier{URI: uri.File(e.code.file)}, Version: e.version},
		ContentChanges: []protocol.TextDocumentContentChangeEvent{&protocol.TextDocumentContentChangeWholeDocument{Text: e.code.next()}},
	}))
	if version := <-e.answered; version != e.version {
		e.b.Fatalf("got the findings of version %d after edit %d", version, e.version)
	}
}

func (e *editor) residentMB() float64 {
	out, err := exec.Command("ps", "-o", "rss=", "-p", strconv.Itoa(e.process.Process.Pid)).Output()
	e.must(err)
	kilobytes, err := strconv.ParseFloat(strings.TrimSpace(string(out)), 64)
	e.must(err)
	return kilobytes / 1024
}
