package proof

import (
	"os"
	"os/signal"
	"syscall"
	"testing"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/ctrlvet/ctrlvet/e2e/internal/cluster"
)

// Faulty code logs its errors as it would in production, which would bury the results.
func init() { log.SetLogger(logr.Discard()) }

// A bench holds the costly things that all proofs share.
type bench struct {
	tool          ctrlvet
	rules         []string
	before, after findings // -fix
	fixedBinary   string   // this test, built from the fixed code
	testName      string
	access        cluster.Access
}

func newBench(t *testing.T) *bench {
	// The servers come first, so that missing binaries fail before the slow builds.
	b := &bench{testName: t.Name(), access: startControlPlane(t)}
	tool := buildCtrlvet(t)
	b.tool, b.rules = tool, tool.rules(t)
	b.before = tool.check(t, ".")

	scratch := copyModule(t, "api", "proofs")
	b.after = tool.check(t, scratch, "-fix")
	b.fixedBinary = buildTestWithFaultyFrom(t, scratch)
	return b
}

func startControlPlane(t *testing.T) cluster.Access {
	access, stop, err := cluster.Start()
	must(t, err)
	t.Cleanup(func() { must(t, stop()) })

	// The servers have process groups of their own, and would outlive a Ctrl-C.
	interrupted := make(chan os.Signal, 1)
	signal.Notify(interrupted, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-interrupted
		_ = stop() // the run fails either way
		os.Exit(1)
	}()

	s := cluster.NewSandbox(t, access)
	version, err := s.Clientset.Discovery().ServerVersion()
	must(t, err)
	t.Log("kube-apiserver", version)
	return access
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
