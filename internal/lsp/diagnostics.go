package lsp

import (
	"strings"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"github.com/ctrlvet/ctrlvet/internal/check"
	"github.com/ctrlvet/ctrlvet/internal/finding"
)

var source = protocol.NewOptional("ctrlvet")

func (s *server) diagnostic(f check.Finding) protocol.Diagnostic {
	d := protocol.Diagnostic{
		Range:           s.rangeOf(f),
		Severity:        protocol.DiagnosticSeverityWarning,
		Source:          source,
		Code:            protocol.String(f.Rule),
		CodeDescription: protocol.CodeDescription{Href: uri.URI(finding.PageURL(f.Rule))},
		Message:         protocol.String(strings.TrimSuffix(f.Message, " ("+f.Rule+")")),
	}
	if f.Level == finding.Error {
		d.Severity = protocol.DiagnosticSeverityError
	}
	for _, step := range f.Trace {
		at := s.encoding.position(step.File, step.Pos.Line, step.Pos.Column)
		d.RelatedInformation = append(d.RelatedInformation, protocol.DiagnosticRelatedInformation{
			Location: protocol.Location{URI: s.uriOf(step.Pos.File), Range: protocol.Range{Start: at, End: at}}, Message: step.Note,
		})
	}
	return d
}

func (s *server) rangeOf(f check.Finding) protocol.Range {
	return protocol.Range{Start: s.encoding.position(f.File, f.Start.Line, f.Start.Column), End: s.encoding.position(f.File, f.End.Line, f.End.Column)}
}

// notChecked keeps a file with no findings from looking clean.
func notChecked(cause string) protocol.Diagnostic {
	return protocol.Diagnostic{Severity: protocol.DiagnosticSeverityInformation, Source: source, Message: protocol.String("this file was not checked: " + cause)}
}
