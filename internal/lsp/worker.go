package lsp

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"go.lsp.dev/protocol"

	"github.com/ctrlvet/ctrlvet/internal/check"
	"github.com/ctrlvet/ctrlvet/internal/paths"
)

// recheck drops the work under way, and has the worker start over.
func (s *server) recheck() {
	s.upToDate = false
	s.interrupt()
	select {
	case s.changed <- struct{}{}:
	default:
	}
}

func (s *server) work(ctx context.Context) {
	told := map[string]string{} // the last complaint about each folder
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.changed:
		}
		s.mu.Lock()
		select { // this round sees what has changed since
		case <-s.changed:
		default:
		}
		round, interrupt := context.WithCancel(ctx)
		folders, overlay := s.folders, s.overlay()
		s.interrupt = interrupt
		s.mu.Unlock()

		for _, dir := range folders {
			result, err := s.checker.Check(round, dir, overlay)
			if round.Err() != nil {
				break
			}
			complaint := ""
			if err != nil {
				complaint = fmt.Sprintf("ctrlvet cannot check %s: %v", dir, err)
			} else {
				s.publish(ctx, s.adopt(round, dir, result))
			}
			if complaint != told[dir] && complaint != "" {
				_ = s.client.ShowMessage(ctx, &protocol.ShowMessageParams{Type: protocol.MessageTypeError, Message: complaint}) // the end of the connection ends the server
			}
			told[dir] = complaint
		}
		if round.Err() == nil {
			s.checker.Done()
			s.prime(round, folders, overlay)
		}
		interrupt()
	}
}

// prime checks newly opened files as if they had been edited, so that the first real edit finds the types of their imports in the cache.
func (s *server) prime(ctx context.Context, folders []string, overlay map[string][]byte) {
	s.mu.Lock()
	edited := map[string][]byte{}
	for path, d := range s.documents {
		if !d.primed && filepath.Ext(path) == ".go" {
			d.primed, edited[path] = true, slices.Concat(d.checked, []byte("\n"))
		}
	}
	s.mu.Unlock()
	if len(edited) == 0 {
		return
	}
	overlay = maps.Clone(overlay)
	maps.Copy(overlay, edited)
	for _, dir := range folders {
		_, _ = s.checker.Check(ctx, dir, overlay) // only what it leaves in the cache matters
	}
}

func (s *server) publish(ctx context.Context, messages []*protocol.PublishDiagnosticsParams) {
	for _, message := range messages {
		_ = s.client.PublishDiagnostics(ctx, message) // the end of the connection ends the server
	}
}

// adopt takes the findings of a folder for the current ones, unless they are stale, and returns what to tell the editor.
func (s *server) adopt(round context.Context, dir string, result *check.Result) (messages []*protocol.PublishDiagnosticsParams) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if round.Err() != nil {
		return nil
	}
	s.upToDate = dir == s.folders[len(s.folders)-1]
	byFile := s.filesToTell(dir)
	for _, f := range result.Findings {
		byFile[f.Start.Filename] = append(byFile[f.Start.Filename], f)
	}
	unchecked := uncheckedFiles(result, s.documents)
	for _, path := range slices.Sorted(maps.Keys(byFile)) {
		d := s.documents[path]
		message := &protocol.PublishDiagnosticsParams{URI: s.uriOf(path), Diagnostics: []protocol.Diagnostic{}}
		if d != nil {
			message.Version = protocol.NewOptional(d.version)
		}
		_, wasChecked := s.findings[path]
		switch cause, isUnchecked := unchecked[path]; {
		case d != nil && !d.isCurrent(), isUnchecked && wasChecked:
			continue // the editor keeps the last findings, and moves them with the text
		case isUnchecked:
			message.Diagnostics = append(message.Diagnostics, notChecked(cause))
		case d == nil && len(byFile[path]) == 0:
			delete(s.findings, path)
		default:
			s.findings[path] = byFile[path]
			for _, f := range byFile[path] {
				message.Diagnostics = append(message.Diagnostics, s.diagnostic(f))
			}
		}
		messages = append(messages, message)
	}
	return messages
}

// filesToTell returns the files below a folder that are open or have had findings, each with none yet.
func (s *server) filesToTell(dir string) map[string][]check.Finding {
	files := map[string][]check.Finding{}
	for _, path := range slices.Concat(slices.Collect(maps.Keys(s.findings)), slices.Collect(maps.Keys(s.documents))) {
		if paths.Contains(dir, path) && filepath.Ext(path) == ".go" {
			files[path] = nil
		}
	}
	return files
}

// uncheckedFiles says of each file that a failure has kept from being checked why that is.
func uncheckedFiles(result *check.Result, open map[string]*document) map[string]string {
	causes := map[string]string{}
	for _, failure := range result.Failures {
		files := failure.Files
		for path := range open {
			if failure.Unlisted && paths.Contains(failure.Dir, path) || len(failure.Files) == 0 && filepath.Dir(path) == failure.Dir {
				files = append(slices.Clip(files), path)
			}
		}
		for _, path := range files {
			if _, checked := slices.BinarySearch(result.Files, path); !checked { // a broken test spares the code under test
				causes[path] = failure.Errors[0].Message
			}
		}
	}
	return causes
}
