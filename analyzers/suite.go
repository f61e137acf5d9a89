package analyzers

import (
	"github.com/ctrlvet/ctrlvet/analyzers/internal/report"
	"github.com/ctrlvet/ctrlvet/analyzers/internal/rules/brokenretry"
	"github.com/ctrlvet/ctrlvet/analyzers/internal/rules/cachemutation"
	"github.com/ctrlvet/ctrlvet/analyzers/internal/rules/defaulterfinalizer"
	"github.com/ctrlvet/ctrlvet/analyzers/internal/rules/listupdate"
	"github.com/ctrlvet/ctrlvet/analyzers/internal/rules/lostwrite"
	"github.com/ctrlvet/ctrlvet/analyzers/internal/rules/mutatefn"
	"github.com/ctrlvet/ctrlvet/analyzers/internal/rules/patchbase"
	"github.com/ctrlvet/ctrlvet/analyzers/internal/rules/patchlock"
	"github.com/ctrlvet/ctrlvet/analyzers/internal/rules/stalewrite"
	"github.com/ctrlvet/ctrlvet/analyzers/internal/rules/webhookbypass"
	"github.com/ctrlvet/ctrlvet/analyzers/internal/rules/webhookconflict"
)

// suite lists the rules. Where two find the same defect, the earlier one reports it.
var suite = []*report.Rule{
	brokenretry.Rule,
	listupdate.Rule,
	patchbase.Rule,
	patchlock.Rule,
	lostwrite.Rule,
	stalewrite.Rule,
	cachemutation.Rule,
	mutatefn.Rule,
	webhookbypass.Rule,
	webhookconflict.Rule,
	defaulterfinalizer.Rule,
}
