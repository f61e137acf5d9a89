// Package webhookroundtrip finds mutating handlers that answer with the difference between the raw
// request and a built-in Go type, and so remove the fields that are newer than that type.
package webhookroundtrip

import (
	"fmt"

	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/model/admission"
)

// Rule is the rule webhookroundtrip.
var Rule = &finding.Rule{Name: "webhookroundtrip", Requires: admission.Requires, Check: check}

func check(pass *finding.Pass) {
	admission.Each(pass, func(h *admission.Handler) {
		// One that reads its patch may take the removals out.
		if !h.Mutating || h.ReadsPatch() {
			return
		}
		for _, diff := range h.RoundTrips {
			f, site := diff.Site()
			pass.Add(finding.Finding{
				At: program.SiteSyntax(site), Level: finding.Warning, Trace: h.TraceOfDiff(diff), Fix: fix(f.CallOf(site)),
				Message: fmt.Sprintf("%s compares the raw request with a marshalled %s, so if the server is newer than this build's types, "+
					"the patch removes every field that they lack; marshal both sides from the same type", h.Name(), diff.To.BuiltIn),
			})
		}
	})
}
