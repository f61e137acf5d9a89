package load

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/ctrlvet/ctrlvet/internal/cache"
	"github.com/ctrlvet/ctrlvet/internal/paths"
)

// A goEnv has the settings of the go command that decide which files make up a package.
type goEnv map[string]string

var goVariables = strings.Fields(`GOMOD GOWORK GOROOT GOMODCACHE GOVERSION GOFLAGS GOOS GOARCH GOEXPERIMENT GOFIPS140 CGO_ENABLED
	GO386 GOAMD64 GOARM GOARM64 GOMIPS GOMIPS64 GOPPC64 GORISCV64 GOWASM`)

// readGoEnv fails outside a module.
func (cfg Config) readGoEnv() (env goEnv, err error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(cfg.context(), "go", append([]string{"env", "-json"}, goVariables...)...)
	cmd.Dir, cmd.Env, cmd.Stderr = cfg.Dir, cfg.environ(), &stderr
	out, err := cmd.Output()
	if stderr.Len() > 0 && err != nil {
		return nil, errors.New(strings.TrimSpace(stderr.String()))
	} else if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(out, &env); err != nil {
		return nil, fmt.Errorf("reading the output of go env: %w", err)
	}
	if (env["GOMOD"] == "" || env["GOMOD"] == os.DevNull) && !env.inWorkspace() {
		abs, _ := filepath.Abs(cfg.Dir) // go env has just run there
		return nil, fmt.Errorf("no go.mod in %s or any directory above it; run ctrlvet inside a module, or name one with -C", abs)
	}
	return env, nil
}

func (cfg Config) environ() []string {
	if cfg.Alone {
		return append(os.Environ(), "GOWORK=off")
	}
	return os.Environ()
}

// toolchainKey leaves out where the user's code is, so that projects share the types of their dependencies.
func (env goEnv) toolchainKey() cache.Key {
	shared := maps.Clone(env)
	delete(shared, "GOMOD")
	delete(shared, "GOWORK")
	return cache.KeyOf(shared)
}

func (env goEnv) inWorkspace() bool { return env["GOWORK"] != "" && env["GOWORK"] != "off" }

// isEditable reports whether the code in a folder can change while its version stays the same.
func (env goEnv) isEditable(dir string) bool {
	return dir != "" && !paths.Contains(env["GOMODCACHE"], dir) && !paths.Contains(env["GOROOT"], dir)
}

// isRedirected reports whether packages are listed from files that are not where one would look.
func (env goEnv) isRedirected() bool {
	return strings.Contains(env["GOFLAGS"], "-modfile") || strings.Contains(env["GOFLAGS"], "-overlay") || os.Getenv("GOPACKAGESDRIVER") != ""
}
