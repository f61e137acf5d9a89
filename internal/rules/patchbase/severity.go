package patchbase

import "github.com/ctrlvet/ctrlvet/internal/finding"

// The table under "Levels" in the rule's page.
const (
	alwaysEmpty   = finding.Error   // the base is the object itself, or nothing changes after it is copied
	missesAChange = finding.Warning // the author may mean that change for memory alone
)
