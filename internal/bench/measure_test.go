//go:build unix

package bench

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"testing"
	"time"
)

// A cost is the mean time and the peak memory of a command's runs.
type cost struct {
	wall, cpu time.Duration
	peakMB    float64 // of its largest process
}

// measure runs a command b.N times. It fails on an exit code that means the work was not done.
func measure(b *testing.B, command func() *exec.Cmd, okCodes ...int) (c cost) {
	for b.Loop() {
		cmd := command()
		out, err := cmd.CombinedOutput()
		if !slices.Contains(okCodes, cmd.ProcessState.ExitCode()) {
			b.Fatalf("%s: %v\n%s", cmd, err, out)
		}
		c.cpu += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
		peak := float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024
		if runtime.GOOS == "darwin" { // counts bytes, where others count kilobytes
			peak /= 1024
		}
		c.peakMB = max(c.peakMB, peak)
	}
	c.wall, c.cpu = b.Elapsed()/time.Duration(b.N), c.cpu/time.Duration(b.N)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(c.wall.Seconds(), "s-wall")
	b.ReportMetric(c.cpu.Seconds(), "s-cpu")
	b.ReportMetric(c.peakMB, "MB")
	return c
}

func (c cost) reportRatios(b *testing.B, base cost) {
	b.ReportMetric(c.wall.Seconds()/base.wall.Seconds(), "x-wall")
	b.ReportMetric(c.cpu.Seconds()/base.cpu.Seconds(), "x-cpu")
	b.ReportMetric(c.peakMB/base.peakMB, "x-MB")
}

// inDir returns a command that runs in dir, with additions to the environment.
func inDir(dir string, env []string, name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	return cmd
}

// built returns the path of a program that make has built.
func built(b *testing.B, name string) string {
	path, err := filepath.Abs(filepath.Join("../../bin", name))
	if err != nil {
		b.Fatal(err)
	}
	return path
}

func ctrlvet(b *testing.B, dir string, env ...string) *exec.Cmd {
	return inDir(dir, env, built(b, "ctrlvet"), "./...")
}

// warmUp downloads the module's dependencies.
func warmUp(b *testing.B, dir string) {
	cmd := ctrlvet(b, dir, uncached)
	if out, err := cmd.CombinedOutput(); !slices.Contains([]int{0, 1}, cmd.ProcessState.ExitCode()) {
		b.Fatalf("%s: %v\n%s", cmd, err, out)
	}
}
