package integration

import (
	"io"
	"os/exec"
	"strings"
	"testing"

	"github.com/creack/pty"
)

func TestColourOnATerminal(t *testing.T) {
	dir := operator(t)
	t.Setenv("TERM", "xterm")
	for noColor, want := range map[string]bool{"": true, "1": false} {
		t.Setenv("NO_COLOR", noColor)
		cmd := exec.Command(ctrlvet, "-C", dir, "./upgrade")
		terminal, err := pty.Start(cmd)
		if err != nil {
			t.Fatal(err)
		}
		out, _ := io.ReadAll(terminal) // ends with an error when the command exits
		_, _ = cmd.Wait(), terminal.Close()
		mustContain(t, string(out), "(listupdate)")
		if got := strings.Contains(string(out), "\x1b[0m"); got != want {
			t.Errorf("NO_COLOR=%s gave %q", noColor, out)
		}
	}
}
