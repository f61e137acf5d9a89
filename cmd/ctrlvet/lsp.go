package main

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/ctrlvet/ctrlvet/internal/cache"
	"github.com/ctrlvet/ctrlvet/internal/check"
	"github.com/ctrlvet/ctrlvet/internal/lsp"
	"github.com/ctrlvet/ctrlvet/internal/suite"
	"github.com/ctrlvet/ctrlvet/internal/workspace"
)

// checkEditorCall refuses what "ctrlvet lsp" would pass over.
func (o *options) checkEditorCall() error {
	if o.editor && (o.fix || o.diff || o.hook || o.format != "text" || len(o.args) > 0) {
		return errors.New(`"ctrlvet lsp" checks the modules of the open files, and does not go with packages, -fix, -diff, -hook or -format`)
	}
	return nil
}

// serveEditor is "ctrlvet lsp".
func serveEditor(opts *options, newSuite suiteMaker, stdin io.ReadCloser, stdout io.Writer) error {
	checker, err := newEditorChecker(opts, newSuite)
	if err != nil {
		return err
	}
	stream := struct {
		io.ReadCloser
		io.Writer
	}{stdin, stdout}
	return lsp.Serve(context.Background(), stream, checker, version())
}

// An editorChecker checks a folder as the command would there, with no arguments.
type editorChecker struct {
	opts     options
	newSuite suiteMaker
	drafts   *cache.Store
}

func newEditorChecker(opts *options, newSuite suiteMaker) (editorChecker, error) {
	store, err := openCache(opts)
	return editorChecker{*opts, newSuite, store.Resident().Drafting()}, err
}

func (e editorChecker) Check(ctx context.Context, dir string, overlay map[string][]byte) (*check.Result, error) {
	project, err := suite.Open(e.opts.settings) // anew, since its files may have changed
	if err != nil {
		return nil, err
	}
	e.opts.dir = dir
	request, err := newRequest(&e.opts, project)
	if err != nil {
		return nil, err
	}
	if request.Cache = e.drafts; len(overlay) == 0 {
		request.Cache = e.drafts.Lasting()
	}
	code, err := workspace.Open(request)
	if err != nil {
		return nil, err
	}
	result, err := code.Check(ctx, e.newSuite(project), overlay, func(workspace.Progress) {})
	return result, cmp.Or(project.Err(), err)
}

func (e editorChecker) Done() { e.drafts.Sweep() }
