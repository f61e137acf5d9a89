// Package interrupt lets work that has temporary files finish before a signal ends the process.
package interrupt

import (
	"os"
	"os/signal"
	"syscall"
	"time"
)

// Hold keeps back the signals that ask the process to end. If one has come,
// release ends the process as that signal would have.
func Hold() (release func()) {
	held := make(chan os.Signal, 1)
	for _, sig := range []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP} {
		if !signal.Ignored(sig) { // as under nohup
			signal.Notify(held, sig)
		}
	}
	return func() {
		signal.Stop(held)
		if len(held) > 0 {
			raise(<-held)
		}
	}
}

// raise does not return.
func raise(sig os.Signal) {
	self, err := os.FindProcess(os.Getpid())
	if err != nil || self.Signal(sig) != nil { // Windows cannot send it
		os.Exit(2)
	}
	// The signal ends the process now, or when another holder releases it.
	for {
		time.Sleep(time.Hour)
	}
}
