package output

import (
	"fmt"
	"io"
	"sync"
	"time"
)

// Progress keeps one line of a terminal up to date during a long run.
type Progress struct {
	w    io.Writer
	mu   sync.Mutex
	text string
	stop chan struct{}
	wg   sync.WaitGroup
}

// StartProgress shows nothing unless w is a terminal and the run takes a while.
func StartProgress(w io.Writer) *Progress {
	p := &Progress{w: w, text: "loading packages", stop: make(chan struct{})}
	if isTerminal(w) {
		p.wg.Go(p.show)
	}
	return p
}

// Update sets the numbers shown.
func (p *Progress) Update(done, total int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.text = fmt.Sprintf("checked %d of %d packages", done, total)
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
			fmt.Fprint(p.w, eraseLine+"ctrlvet: "+p.text)
			p.mu.Unlock()
		case <-p.stop:
			if wait != patience {
				fmt.Fprint(p.w, eraseLine)
			}
			return
		}
	}
}
