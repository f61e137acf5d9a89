package output

import (
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/ctrlvet/ctrlvet/internal/workspace"
)

// Progress keeps one line of a terminal up to date during a long run.
type Progress struct {
	w      io.Writer
	prefix string
	mu     sync.Mutex
	state  workspace.Progress
	stop   chan struct{}
	wg     sync.WaitGroup
}

// StartProgress shows nothing unless w is a terminal and the run takes a while.
// The prefix, if there is one, says what the check is for.
func StartProgress(w io.Writer, prefix string) *Progress {
	p := &Progress{w: w, prefix: prefix, stop: make(chan struct{})}
	if isTerminal(w) {
		p.wg.Go(p.show)
	}
	return p
}

// Update sets what is shown.
func (p *Progress) Update(state workspace.Progress) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.state = state
}

func phase(state workspace.Progress) (text string) {
	if state.Builds > 1 {
		text = fmt.Sprintf("[%d/%d] ", state.Build, state.Builds)
	}
	switch {
	case state.Packages == 0:
		return text + "listing packages"
	case state.Checked == 0:
		return text + "reading the imports of " + count(state.Packages, "package")
	}
	return text + fmt.Sprintf("checked %d of %s", state.Checked, count(state.Packages, "package"))
}

// Stop erases the line.
func (p *Progress) Stop() {
	close(p.stop)
	p.wg.Wait()
}

func (p *Progress) show() {
	const (
		patience  = time.Second
		interval  = 100 * time.Millisecond
		eraseLine = "\r\x1b[K"
	)
	for wait := patience; ; wait = interval {
		select {
		case <-time.After(wait):
			p.mu.Lock()
			fmt.Fprint(p.w, eraseLine+"ctrlvet: "+p.prefix+phase(p.state))
			p.mu.Unlock()
		case <-p.stop:
			if wait != patience {
				fmt.Fprint(p.w, eraseLine)
			}
			return
		}
	}
}
