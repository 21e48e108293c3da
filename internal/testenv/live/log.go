package live

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// mostOutput is what is kept of a container's log, and of what a command prints.
const mostOutput = 1 << 20

// A log has the last lines of one run of a container.
type log struct {
	ended chan struct{}

	mu    sync.Mutex
	lines []line
	// size is that of lines, and dropped counts those that came before.
	size, dropped int
}

type line struct {
	at   time.Time
	text string
}

func newLog() *log { return &log{ended: make(chan struct{})} }

func (l *log) consume(output *os.File) {
	defer close(l.ended)
	defer output.Close()
	for reader := bufio.NewReaderSize(output, 16<<10); ; {
		text, err := reader.ReadSlice('\n')
		l.mu.Lock()
		if len(text) > 0 {
			l.lines, l.size = append(l.lines, line{time.Now(), string(text)}), l.size+len(text)
		}
		for l.size > mostOutput {
			l.lines, l.size, l.dropped = l.lines[1:], l.size-len(l.lines[0].text), l.dropped+1
		}
		if l.mu.Unlock(); err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return
		}
	}
}

// from returns the lines from the nth on, and the number of the next.
func (l *log) from(n int) (lines []line, next int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.lines[max(0, n-l.dropped):]), l.dropped + len(l.lines)
}

func (l *log) tail(n int) (texts []string) {
	lines, _ := l.from(0)
	for _, each := range lines[max(0, len(lines)-n):] {
		texts = append(texts, each.text)
	}
	return texts
}

// print leaves LimitBytes to the caller.
func (l *log) print(ctx context.Context, to io.Writer, options corev1.PodLogOptions) error {
	var since time.Time
	if options.SinceTime != nil {
		since = options.SinceTime.Time
	} else if options.SinceSeconds != nil {
		since = time.Now().Add(-time.Duration(*options.SinceSeconds) * time.Second)
	}
	lines, next := l.from(0)
	if options.TailLines != nil {
		lines = lines[max(0, len(lines)-int(*options.TailLines)):]
	}
	for isLast := !options.Follow; ; lines, next = l.from(next) {
		for _, each := range slices.DeleteFunc(lines, func(each line) bool { return each.at.Before(since) }) {
			if options.Timestamps {
				each.text = each.at.UTC().Format(time.RFC3339Nano) + " " + each.text
			}
			if _, err := io.WriteString(to, each.text); err != nil {
				return err
			}
		}
		if isLast {
			return nil
		}
		select {
		case <-time.After(50 * time.Millisecond):
		case <-l.ended:
			isLast = true
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// An Output keeps the beginning of what a command prints.
type Output struct{ kept bytes.Buffer }

func (o *Output) Write(printed []byte) (int, error) {
	o.kept.Write(printed[:min(len(printed), mostOutput-o.kept.Len())])
	return len(printed), nil
}

func (o *Output) String() string { return o.kept.String() }
