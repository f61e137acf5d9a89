package defaulterfinalizer

import (
	"slices"

	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/model/admission"
)

type row struct {
	level   finding.Level
	matches func(*admission.Handler, admission.Injection) bool
	harm    string
}

// levels grades an injection by the first row that matches.
var levels = []row{
	{
		finding.Error, duringDeletion,
		"adds this finalizer back in the update that removes it, so a deleted object stays Terminating; add it only while DeletionTimestamp is zero, or only on create",
	},
	{
		finding.Error, inMode(admission.Replaces),
		"replaces the list of finalizers, so those that the client or another webhook set are lost; add the one finalizer to the list",
	},
	{
		finding.Error, appendsOnUpdate,
		"appends this finalizer without a look at the list, so every update adds a duplicate; add it only if it is missing",
	},
	{
		finding.Error, onSettable,
		"decides on this finalizer from the object's spec, labels or annotations, which a later webhook may still set, so the result depends on webhook order; add it in the reconciler",
	},
	{
		finding.Warning, inMode(admission.Appends),
		"appends this finalizer without a look at the list, so an object that comes with it, such as a clone, gets a duplicate; add it only if it is missing",
	},
	{
		finding.Warning, (*admission.Handler).DependsOnSettable,
		"picks the objects for this finalizer by their spec, labels or annotations, so if a later webhook sets those, the finalizer is wrong or missing; add it in the reconciler",
	},
	{
		finding.Warning, inMode(admission.AddsIfMissing),
		"adds a finalizer at admission, so an object that no controller ever reconciles cannot be deleted; add it in the reconciler",
	},
}

func rowOf(h *admission.Handler, j admission.Injection) int {
	return slices.IndexFunc(levels, func(r row) bool { return r.matches(h, j) })
}

func duringDeletion(h *admission.Handler, j admission.Injection) bool {
	return j.Requests.Has(admission.Deleting) && !h.MayBeCreateOnly && !h.DependsOnUnseen(j)
}

func appendsOnUpdate(h *admission.Handler, j admission.Injection) bool {
	return j.Mode == admission.Appends && j.Requests.Has(admission.Current) && !h.MayBeCreateOnly
}

// A webhook on Pods or claims has no other way to pick those that are its business.
func onSettable(h *admission.Handler, j admission.Injection) bool {
	return h.DependsOnSettable(j) && !h.AdmitsBuiltIn()
}

func inMode(mode admission.AddMode) func(*admission.Handler, admission.Injection) bool {
	return func(_ *admission.Handler, j admission.Injection) bool { return j.Mode == mode }
}
