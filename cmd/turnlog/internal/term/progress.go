package term

import (
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
)

// Progress is a progress bar on stderr. It shows only on a terminal.
type Progress struct {
	bar   *progressbar.ProgressBar
	label string
	total int64
}

// Set moves the bar, or begins another for a new label or total. total is 0 when unknown.
func (p *Progress) Set(label string, done, total int64) {
	if !IsTerminal(os.Stderr) {
		return
	}
	if total <= 0 {
		total = -1
	}
	if p.bar == nil || label != p.label || total != p.total {
		p.Clear()
		p.label, p.total = label, total
		p.bar = progressbar.NewOptions64(total,
			progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription(OneLine(label)), progressbar.OptionSetWidth(30),
			progressbar.OptionSetRenderBlankState(true), progressbar.OptionThrottle(50*time.Millisecond), progressbar.OptionClearOnFinish())
	}
	_ = p.bar.Set64(done)
}

// Clear takes the bar off the screen.
func (p *Progress) Clear() {
	if p.bar != nil {
		_ = p.bar.Finish()
		p.bar = nil
	}
}
