package report

import (
	"fmt"
	"sync"
	"time"

	"github.com/seatrial/seatrial/internal/finding"
)

// A Live shows a run while it goes on: as one line that is rewritten on a
// terminal, and as plain lines now and then elsewhere.
type Live struct {
	printer *Printer

	mu sync.Mutex
	// deadline caps the time left.
	deadline time.Time
	// doneAt has the time at which each case was done.
	doneAt []time.Time
	shown  time.Time
	last   Progress
	first  time.Time
}

// Progress counts cases and findings.
type Progress struct{ Done, Total, Findings int }

// NewLive shows nothing until it is told of a stage.
func NewLive(printer *Printer) *Live {
	return &Live{printer: printer}
}

// EndsIn caps the time that is shown as left.
func (l *Live) EndsIn(budget time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.deadline = time.Now().Add(budget)
}

// Stage says what the run does now.
func (l *Live) Stage(text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.status(text)
}

// Warn prints a text that stays, though the stages go on.
func (l *Live) Warn(text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.clear()
	l.printer.paragraph("Warning: ", text)
}

// Show tells how far the run is.
func (l *Live) Show(p Progress) {
	l.mu.Lock()
	defer l.mu.Unlock()
	now, done, total := time.Now(), p.Done, p.Total
	if done == 0 || p == l.last {
		return
	}
	isFirst := len(l.doneAt) == 0
	for len(l.doneAt) < done {
		l.doneAt = append(l.doneAt, now)
	}
	if !isFirst && !l.printer.terminal && now.Sub(l.shown) < 10*time.Second && done < total {
		return
	}
	l.shown, l.last = now, p
	text := fmt.Sprintf("%d of %s, %s", done, count(total, "case"), count(p.Findings, "finding"))
	if left, known := timeLeft(l.doneAt[:done], total); known {
		if !l.deadline.IsZero() {
			left = min(left, max(0, l.deadline.Sub(now)))
		}
		text += fmt.Sprintf(", about %s left", left.Round(time.Second))
	}
	l.status(text)
}

// timeLeft goes by the latest third of the cases, and makes no guess in the first sixth
// of a run. That is when workers start and most findings are confirmed.
func timeLeft(doneAt []time.Time, total int) (_ time.Duration, known bool) {
	const fewest = 6
	done := len(doneAt)
	if done < max(fewest, total/6) || done >= total {
		return 0, false
	}
	latest := done / 3
	return doneAt[done-1].Sub(doneAt[done-1-latest]) / time.Duration(latest) * time.Duration(total-done), true
}

// Found prints a symptom as soon as it is confirmed.
func (l *Live) Found(s finding.Symptom) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.first.IsZero() {
		l.first = time.Now()
	}
	l.clear()
	l.printer.printf("%s %s  %s\n", l.printer.severity(s.Severity), s.ID, shorten(oneLine(headline(s)), 200))
}

// FirstFinding is when one was first shown, or the zero time.
func (l *Live) FirstFinding() time.Time {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.first
}

// Close makes room for the report.
func (l *Live) Close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.clear()
}

func (l *Live) status(text string) {
	if l.clear(); l.printer.terminal {
		l.printer.printf("%s", shorten(text, l.printer.width-1))
	} else {
		l.printer.printf("%s\n", text)
	}
}

func (l *Live) clear() {
	if l.printer.terminal {
		l.printer.printf("\r\x1b[K")
	}
}
