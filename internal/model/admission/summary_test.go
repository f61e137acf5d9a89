package admission

import (
	"bytes"
	"encoding/gob"
	"reflect"
	"testing"

	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// go vet encodes facts, and drops what is not exported without a word.
func TestEvidenceSurvivesEncoding(t *testing.T) {
	pos := finding.SourcePos{File: "/src/rules.go", Line: 3, Column: 2}
	calls := []finding.Step{{Pos: pos, Note: "check is called here"}}
	deps := whole(parameter(0)).and(whole(parameter(1))).narrow(kube.SettablePart)
	deps.PatchText, deps.Witnesses = true, Witnesses{{steering, deps.Parts, true, calls, pos}}
	sent := &Summary{
		Results:    []Value{{Deps: deps, When: eitherWay, Reason: invalidObject}},
		Injections: []Injection{{Object: parameter(0), Condition: deps, List: parameter(1), Calls: calls, Pos: pos}},
		Bypass:     Bypass{deps.Contents, calls},
	}
	var buffer bytes.Buffer
	received := new(Summary)
	if err := gob.NewEncoder(&buffer).Encode(sent); err != nil {
		t.Fatal(err)
	}
	if err := gob.NewDecoder(&buffer).Decode(received); err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(received, sent) {
		t.Errorf("got %+v, want %+v", received, sent)
	}
}
