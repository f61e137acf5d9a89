package integration

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/ctrlvet/ctrlvet/internal/testmodule"
)

// action is the part of action.yml that the tests need.
type action struct {
	Inputs map[string]struct{ Default string }
	Runs   struct {
		Steps []struct {
			Name, Shell, Run string
			ID               string `yaml:",omitempty"`
			Env              map[string]string
		}
	}
}

func readAction(t *testing.T) (a action) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(testmodule.Read(t, checkout, "action.yml")), &a); err != nil {
		t.Fatal(err)
	}
	return a
}

var inputExpression = regexp.MustCompile(`^\$\{\{ inputs\.([\w-]+) }}$`)

// perform runs the steps as GitHub's runner does, and returns their log with their outputs, and the last exit code.
func (a action) perform(t *testing.T, workspace, temp string, with map[string]string) (log string, code int) {
	t.Helper()
	outputs := filepath.Join(t.TempDir(), "outputs")
	testmodule.Write(t, outputs, "")
	for _, step := range a.Runs.Steps {
		if strings.Contains(step.Run, "${{") {
			t.Fatalf("the step %q splices an expression into shell text", step.Name)
		}
		cmd := exec.Command(step.Shell, "--noprofile", "--norc", "-eo", "pipefail", "-c", step.Run)
		cmd.Dir = workspace
		cmd.Env = append(os.Environ(), "GITHUB_ACTION_PATH="+checkout, "RUNNER_TEMP="+temp, "GITHUB_OUTPUT="+outputs)
		for name, expression := range step.Env {
			input := inputExpression.FindStringSubmatch(expression)[1]
			value, given := with[input]
			if !given {
				value = a.Inputs[input].Default
			}
			cmd.Env = append(cmd.Env, name+"="+value)
		}
		out, _ := cmd.CombinedOutput() // the exit code tells
		log += string(out)
		if code = cmd.ProcessState.ExitCode(); code != 0 {
			break
		}
	}
	return log + testmodule.Read(t, outputs), code
}

func TestActionSteps(t *testing.T) {
	a, workspace, temp := readAction(t), t.TempDir(), t.TempDir()
	testmodule.Copy(t, filepath.Join(workspace, "my operator"), filepath.Join(checkout, "examples", "operator"))
	commitAll(t, workspace)
	type with = map[string]string
	for _, c := range []struct {
		with  with
		code  int
		holds []string
	}{
		{nil, 1, []string{"::error file=my operator/upgrade/upgrade.go,line=31,", "exit-code=1"}},
		{with{"working-directory": "my operator", "args": "-enable=patchbase\n ./upgrade"}, 0, []string{"0 findings in 1 package", "exit-code=0"}},
		{with{"format": "sarif", "output-file": "the report.sarif", "fail-on-findings": "false"}, 0, []string{"exit-code=1"}},
		{with{"working-directory": "my operator", "args": "./$(pwd) ./*", "fail-on-findings": "false"}, 2, []string{"./$(pwd)", "./*", "exit-code=2"}},
		{with{"fail-on-findings": "no"}, 2, []string{"must be true or false"}},
	} {
		log, code := a.perform(t, workspace, temp, c.with)
		if code != c.code {
			t.Errorf("with %q: got exit code %d, want %d\n%s", c.with, code, c.code, log)
		}
		mustContain(t, log, c.holds...)
	}
	mustContain(t, testmodule.Read(t, workspace, "the report.sarif"), `"ruleId": "listupdate"`)
}

// actionlint reads only workflows. So one of them holds the steps, and the example, which
// calls the action, makes it check the metadata.
func TestActionPassesActionlint(t *testing.T) {
	a, repo := readAction(t), t.TempDir()
	type object = map[string]any
	inputs := object{}
	for name := range a.Inputs {
		inputs[name] = object{"type": "string"}
	}
	steps, err := yaml.Marshal(object{
		"on":   object{"workflow_call": object{"inputs": inputs}},
		"jobs": object{"steps": object{"runs-on": "ubuntu-latest", "steps": a.Runs.Steps}},
	})
	if err != nil {
		t.Fatal(err)
	}
	example := filepath.Join(repo, ".github", "workflows", "example.yml")
	testmodule.Write(t, filepath.Join(repo, ".github", "workflows", "steps.yml"), string(steps))
	testmodule.Write(t, filepath.Join(repo, "action.yml"), testmodule.Read(t, checkout, "action.yml"))
	testmodule.Write(t, example, testmodule.Read(t, checkout, "examples", "github-actions", "ctrlvet.yml"))
	edit(t, example, "OWNER/ctrlvet@COMMIT", "./")
	commitAll(t, repo)

	actionlint, _ := run(t, ".", 0, "go", "tool", "-n", "actionlint")
	run(t, repo, 0, strings.TrimSpace(actionlint))
	edit(t, example, "output-file:", "outptu-file:")
	stdout, _ := run(t, repo, 1, strings.TrimSpace(actionlint))
	mustContain(t, stdout, `input "outptu-file" is not defined`)
}
