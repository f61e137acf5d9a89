package suite

import (
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/rules/blindwrite"
	"github.com/ctrlvet/ctrlvet/internal/rules/brokenretry"
	"github.com/ctrlvet/ctrlvet/internal/rules/cachemutation"
	"github.com/ctrlvet/ctrlvet/internal/rules/defaulterfinalizer"
	"github.com/ctrlvet/ctrlvet/internal/rules/finalizerorder"
	"github.com/ctrlvet/ctrlvet/internal/rules/listupdate"
	"github.com/ctrlvet/ctrlvet/internal/rules/lostwrite"
	"github.com/ctrlvet/ctrlvet/internal/rules/maporder"
	"github.com/ctrlvet/ctrlvet/internal/rules/mutatefn"
	"github.com/ctrlvet/ctrlvet/internal/rules/nilmap"
	"github.com/ctrlvet/ctrlvet/internal/rules/ownerref"
	"github.com/ctrlvet/ctrlvet/internal/rules/patchbase"
	"github.com/ctrlvet/ctrlvet/internal/rules/patchlock"
	"github.com/ctrlvet/ctrlvet/internal/rules/rbac"
	"github.com/ctrlvet/ctrlvet/internal/rules/requeue"
	"github.com/ctrlvet/ctrlvet/internal/rules/scheme"
	"github.com/ctrlvet/ctrlvet/internal/rules/stalewrite"
	"github.com/ctrlvet/ctrlvet/internal/rules/statusloop"
	"github.com/ctrlvet/ctrlvet/internal/rules/statussubresource"
	"github.com/ctrlvet/ctrlvet/internal/rules/tombstone"
	"github.com/ctrlvet/ctrlvet/internal/rules/webhookbypass"
	"github.com/ctrlvet/ctrlvet/internal/rules/webhookconfig"
	"github.com/ctrlvet/ctrlvet/internal/rules/webhookconflict"
	"github.com/ctrlvet/ctrlvet/internal/rules/webhookdeletion"
	"github.com/ctrlvet/ctrlvet/internal/rules/webhookroundtrip"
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
	blindwrite.Rule,
	maporder.Rule,
	nilmap.Rule,
	requeue.Rule,
	finalizerorder.Rule,
	statusloop.Rule,
	tombstone.Rule,
	webhookdeletion.Rule,
	webhookroundtrip.Rule,
	rbac.Rule,
	ownerref.Rule,
	webhookconfig.Rule,
	scheme.Rule,
	statussubresource.Rule,
}
