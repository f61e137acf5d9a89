package kube

import (
	"go/token"
	"go/types"
	"testing"
)

func function(path, receiver, name string) *types.Func {
	pkg := types.NewPackage(path, "p")
	var recv *types.Var
	if receiver != "" {
		named := types.NewNamed(types.NewTypeName(token.NoPos, pkg, receiver, nil), types.NewStruct(nil, nil), nil)
		recv = types.NewParam(token.NoPos, pkg, "r", types.NewPointer(named))
	}
	return types.NewFunc(token.NoPos, pkg, name, types.NewSignatureType(recv, nil, nil, nil, nil, false))
}

func TestEffectOf(t *testing.T) {
	for _, test := range []struct {
		path, receiver, name string
		want                 Effect
	}{
		{"slices", "", "Contains", reads},
		{"slices", "", "Sort", reorders},
		{"slices", "", "Sorted", reads},
		{"golang.org/x/exp/slices", "", "Clone", clones},
		{"fmt", "", "Println", logs},
		{"fmt", "", "Fprintln", reads},
		{"k8s.io/klog/v2", "Verbose", "InfoS", logs},
		{"k8s.io/klogger", "", "Info", Effect{}},
		{corePath, "ResourceList", "Cpu", reads},
		{clusterAPIRoot + "/util/conditions/deprecated/v1beta1", "", "MarkTrue", setsCondition},
		{apiMetaPath, "", "IsStatusConditionTrue", reads},
		// A prefix is of a function's name, and says nothing about a type that starts alike.
		{apiMetaPath, "Finder", "Fill", Effect{}},
		// Outside the table a name means nothing.
		{"example.com/log", "", "Info", Effect{}},
		{"example.com/conditions", "", "SetCondition", Effect{}},
		{"example.com/pool", "Pool", "GetFree", Effect{}},
	} {
		fn := function(test.path, test.receiver, test.name)
		if got := EffectOf(fn); got != test.want {
			t.Errorf("EffectOf(%s) = %+v, want %+v", Name(fn), got, test.want)
		}
	}
}
