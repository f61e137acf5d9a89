// Package lsp shows findings in an editor, over the Language Server Protocol.
//
// Messages are handled one by one, in order, and only note what has changed. A single
// worker checks the code meanwhile, and is interrupted by each change.
package lsp

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"

	"github.com/ctrlvet/ctrlvet/internal/check"
)

// A Checker checks the modules at and below a folder, with some files replaced. It is called for one folder at a time.
type Checker interface {
	Check(ctx context.Context, dir string, overlay map[string][]byte) (*check.Result, error)
	// Done says that all folders have been checked with the latest text.
	Done()
}

type server struct {
	protocol.UnimplementedServer
	client  protocol.Client
	checker Checker
	version string
	exit    func()
	changed chan struct{} // holds one signal at most

	mu        sync.Mutex
	stage     stage
	encoding  encoding
	canWatch  bool
	documents map[string]*document // by path
	folders   []string             // to check; none lies in another
	findings  map[string][]check.Finding
	upToDate  bool   // no file has changed since the findings were made, so their fixes are safe
	interrupt func() // of the check under way
}

type stage int

const (
	starting stage = iota
	running
	shutDown
)

// Serve speaks the protocol until the client exits or goes away. It fails if the client has not asked for a shutdown first.
func Serve(ctx context.Context, stream io.ReadWriteCloser, checker Checker, version string) error {
	ctx, exit := context.WithCancel(ctx)
	defer exit()
	conn := jsonrpc2.NewConn(jsonrpc2.NewStream(stream), jsonrpc2.WithCodec(codec{}))
	s := &server{
		client: protocol.ClientDispatcher(conn), checker: checker, version: version, exit: exit, changed: make(chan struct{}, 1),
		documents: map[string]*document{}, findings: map[string][]check.Finding{}, interrupt: func() {},
	}
	// The library's own wiring handles messages concurrently, which would mix up the order of edits.
	conn.Go(ctx, s.inStage(protocol.ServerHandler(s, jsonrpc2.MethodNotFoundHandler)))
	var worker sync.WaitGroup
	worker.Go(func() { s.work(ctx) })
	select {
	case <-conn.Done():
	case <-ctx.Done():
	}
	exit()
	worker.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stage != shutDown {
		return errors.New("the editor has gone without a shutdown")
	}
	return nil
}

type codec struct{}

func (codec) Marshal(value any) ([]byte, error)     { return protocol.Marshal(value) }
func (codec) Unmarshal(data []byte, into any) error { return protocol.Unmarshal(data, into) }

// inStage runs a handler under the lock, and only for the messages that the protocol allows at this stage.
func (s *server) inStage(handle jsonrpc2.Handler) jsonrpc2.Handler {
	return func(ctx context.Context, request *jsonrpc2.Request) (result any, err error) {
		s.mu.Lock()
		defer s.mu.Unlock()
		switch method := request.Method(); {
		case method == protocol.MethodExit, s.stage == running != (method == protocol.MethodInitialize) && s.stage != shutDown:
			result, err = handle(ctx, request)
		case s.stage == starting:
			err = jsonrpc2.NewError(jsonrpc2.Code(protocol.ErrorCodesServerNotInitialized), "initialize comes first")
		default:
			err = jsonrpc2.ErrInvalidRequest
		}
		if !request.IsCall() {
			return nil, nil // a notification has no answer, and an error would end the connection
		}
		return result, err
	}
}

func (s *server) Initialize(_ context.Context, params *protocol.InitializeParams) (*protocol.InitializeResult, error) {
	s.stage, s.encoding = running, utf16Units
	if general := params.Capabilities.General; general != nil {
		if i := slices.IndexFunc(general.PositionEncodings, isKnownEncoding); i >= 0 {
			s.encoding = encoding(general.PositionEncodings[i])
		}
	}
	if workspace := params.Capabilities.Workspace; workspace != nil && workspace.DidChangeWatchedFiles != nil {
		dynamic := workspace.DidChangeWatchedFiles.DynamicRegistration
		s.canWatch = dynamic != nil && *dynamic
	}
	return &protocol.InitializeResult{
		ServerInfo: protocol.ServerInfo{Name: "ctrlvet", Version: protocol.NewOptional(s.version)},
		Capabilities: protocol.ServerCapabilities{
			PositionEncoding:   protocol.PositionEncodingKind(s.encoding),
			TextDocumentSync:   &protocol.TextDocumentSyncOptions{OpenClose: new(true), Change: new(protocol.TextDocumentSyncKindFull), Save: protocol.Boolean(true)},
			CodeActionProvider: &protocol.CodeActionOptions{CodeActionKinds: []protocol.CodeActionKind{protocol.CodeActionKindQuickFix}},
		},
	}, nil
}

var watched = []string{"**/*.{go,yaml,yml,tpl}", "**/go.{mod,sum,work}", "**/modules.txt", "**/.ctrlvet.yaml", "**/.ctrlvet-baseline"}

func (s *server) Initialized(ctx context.Context, _ *protocol.InitializedParams) error {
	if !s.canWatch {
		return nil
	}
	var options protocol.DidChangeWatchedFilesRegistrationOptions
	for _, pattern := range watched {
		options.Watchers = append(options.Watchers, protocol.FileSystemWatcher{GlobPattern: protocol.Pattern(pattern)})
	}
	encoded, err := protocol.Marshal(options)
	registration := protocol.Registration{ID: "files", Method: protocol.MethodWorkspaceDidChangeWatchedFiles, RegisterOptions: encoded}
	// The answer can only be read once this handler has returned. Without it, files are still read again at each edit.
	go s.client.RegisterCapability(context.WithoutCancel(ctx), &protocol.RegistrationParams{Registrations: []protocol.Registration{registration}}) //nolint:errcheck // see above
	return err
}

func (s *server) Shutdown(context.Context) error {
	s.stage = shutDown
	s.interrupt()
	return nil
}

func (s *server) Exit(context.Context) error {
	s.exit()
	return nil
}
