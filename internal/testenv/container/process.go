package container

import (
	"bufio"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/procfs"

	"github.com/seatrial/seatrial/internal/janitor"
	"github.com/seatrial/seatrial/internal/testenv/container/supervisor"
)

// A Process is one run of a program. Its child processes end with it.
type Process struct {
	process *supervisor.Process
	done    chan struct{}
	// status is set once done is closed.
	status string

	mu      sync.Mutex
	threads threads
	ended   bool
}

// Start runs cmd, with its output going to log.
func Start(cmd Command, log *Log, sweeper *janitor.Janitor) (*Process, error) {
	read, write, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer write.Close()
	p := &Process{done: make(chan struct{})}
	if cmd.policy != nil {
		p.process, err = cmd.policy.Start(cmd.program, write, sweeper)
	} else {
		p.process, err = supervisor.Start(cmd.program, supervisor.Restrictions{Stdout: cmd.stdout}, write, sweeper)
	}
	if err != nil {
		_ = read.Close()
		return nil, err
	}
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		log.consume(read)
	}()
	go func() {
		defer close(p.done)
		defer read.Close()
		p.status = p.process.Wait()
		p.mu.Lock()
		p.ended = true
		p.threads.close()
		p.mu.Unlock()
		select { // the end of its output explains a crash
		case <-drained:
		case <-time.After(time.Second):
		}
	}()
	return p, nil
}

// Exited returns the exit status, once there is one.
func (p *Process) Exited() (status string, exited bool) {
	select {
	case <-p.done:
		return p.status, true
	default:
		return "", false
	}
}

// Wait returns the exit status.
func (p *Process) Wait() (status string) {
	<-p.done
	return p.status
}

// Kill ends the process at once, and waits for that.
func (p *Process) Kill() {
	p.process.Kill()
	<-p.done
}

// PID is the process's id on the host.
func (p *Process) PID() int { return p.process.PID }

// CPUTime is what the process has used, with the children that it has waited for. It is 0 if the system cannot tell.
func (p *Process) CPUTime() time.Duration {
	process, err := procfs.NewProc(p.PID())
	if err != nil {
		return 0
	}
	const tick = 10 * time.Millisecond
	stat, _ := process.Stat() // it may have ended
	return time.Duration(int(stat.UTime+stat.STime)+stat.CUTime+stat.CSTime) * tick
}

// Running reports whether the process is on a core or waiting for one, if the system can tell.
// It stays true until the supervisor has reported an exit, or a crash could be mistaken for idleness.
func (p *Process) Running() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return !p.ended && (p.threads.running(p.PID()) || p.threads.ended())
}

const (
	maxLogLines = 1000
	maxLineSize = 16 << 10
)

// A Log keeps the last lines that the operator printed.
type Log struct {
	// Copy, if set, gets every line.
	Copy io.Writer

	mu    sync.Mutex
	lines []string
}

func (l *Log) consume(output io.Reader) {
	reader := bufio.NewReaderSize(output, maxLineSize)
	for cut := false; ; {
		line, more, err := reader.ReadLine()
		if err != nil {
			return
		}
		if !cut {
			l.add(strings.ToValidUTF8(string(line), "?"))
		}
		cut = more
	}
}

func (l *Log) add(line string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.Copy != nil {
		_, _ = io.WriteString(l.Copy, line+"\n") // a full disk must not stop the operator
	}
	if len(l.lines) >= 2*maxLogLines {
		l.lines = slices.Clone(l.lines[maxLogLines:])
	}
	l.lines = append(l.lines, line)
}

// Take returns the lines since the last call.
func (l *Log) Take() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	lines := l.lines
	l.lines = nil
	return lines
}

// Drop forgets the lines that match.
func (l *Log) Drop(matches func(line string) bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.lines = slices.DeleteFunc(l.lines, matches)
}

// Tail returns the last few lines, and leaves them for Take.
func (l *Log) Tail() []string {
	const few = 20
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.lines[max(0, len(l.lines)-few):])
}
