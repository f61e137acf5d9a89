package suite

import (
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/rules/brokenretry"
	"github.com/ctrlvet/ctrlvet/internal/rules/cachemutation"
	"github.com/ctrlvet/ctrlvet/internal/rules/defaulterfinalizer"
	"github.com/ctrlvet/ctrlvet/internal/rules/listupdate"
	"github.com/ctrlvet/ctrlvet/internal/rules/lostwrite"
	"github.com/ctrlvet/ctrlvet/internal/rules/mutatefn"
	"github.com/ctrlvet/ctrlvet/internal/rules/patchbase"
	"github.com/ctrlvet/ctrlvet/internal/rules/patchlock"
	"github.com/ctrlvet/ctrlvet/internal/rules/stalewrite"
	"github.com/ctrlvet/ctrlvet/internal/rules/webhookbypass"
	"github.com/ctrlvet/ctrlvet/internal/rules/webhookconflict"
)

// rules lists the rules. Where two find the same defect, the earlier one reports it.
var rules = []*finding.Rule{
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
