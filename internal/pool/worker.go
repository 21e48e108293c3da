package pool

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/seatrial/seatrial/internal/janitor"
	"github.com/seatrial/seatrial/internal/trial"
)

// A worker is the parent's end of one world.
type worker struct {
	dir     string
	cmd     *exec.Cmd
	release func()
	orders  *os.File
	replies *os.File
	send    *gob.Encoder
	receive *gob.Decoder
	notes   []string
}

// errCannotIsolate means that the system denies user namespaces, or what is done in them.
var errCannotIsolate = errors.New("user namespaces are not available")

var errStalled = errors.New("the cluster stalled")

const stderrFile = "stderr"

// startWorker runs a copy of this program, and waits until its operator is at work.
func (p *Pool) startWorker(ctx context.Context, setup trial.Setup, inherited ...*os.File) (*worker, error) {
	defer p.growth.noteStart(time.Now())
	w, err := p.tryWorker(ctx, setup, inherited)
	if errors.Is(err, errStalled) {
		return p.tryWorker(ctx, setup, inherited)
	}
	return w, err
}

func (p *Pool) tryWorker(ctx context.Context, setup trial.Setup, inherited []*os.File) (*worker, error) {
	w, err := spawn(p.sweeper, setup.Isolated, inherited)
	if err != nil {
		return nil, err
	}
	setup.Dir = w.dir
	var ready trial.Ready
	switch err = w.ask(ctx, setup, &ready, 5*time.Minute); {
	case err != nil:
	case ready.CannotIsolate:
		err = fmt.Errorf("%w: %s", errCannotIsolate, ready.Error)
	case ready.Stalled:
		err = fmt.Errorf("%w: %s", errStalled, ready.Error)
	case ready.Error != "":
		err = errors.New(ready.Error)
	default:
		w.notes = ready.Notes
		return w, nil
	}
	w.stop()
	return nil, err
}

func spawn(sweeper *janitor.Janitor, isolated bool, inherited []*os.File) (*worker, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	w := &worker{cmd: exec.Command(self)}
	if w.dir, err = os.MkdirTemp(sweeper.Dir, "world-"); err != nil {
		return nil, err
	}
	stderr, err := os.Create(filepath.Join(w.dir, stderrFile))
	if err != nil {
		return nil, err
	}
	defer stderr.Close()
	var theirOrders, theirReplies *os.File
	if theirOrders, w.orders, err = os.Pipe(); err != nil {
		return nil, err
	}
	defer theirOrders.Close()
	if w.replies, theirReplies, err = os.Pipe(); err != nil {
		return nil, err
	}
	defer theirReplies.Close()
	w.send, w.receive = gob.NewEncoder(w.orders), gob.NewDecoder(w.replies)

	// A world talks only to itself, at addresses that Go would send through the user's proxy.
	w.cmd.Env = append(os.Environ(), trial.WorkerEnv+"=1", "NO_PROXY=*", "no_proxy=*")
	w.cmd.Stderr = stderr
	w.cmd.ExtraFiles = append([]*os.File{theirOrders, theirReplies, sweeper.Pipe}, inherited...)
	if isolated {
		w.cmd.SysProcAttr = namespaces()
	}
	if w.release, err = sweeper.Launch(w.cmd); err != nil {
		_, _ = w.orders.Close(), w.replies.Close()
		if isolated {
			return nil, fmt.Errorf("%w: %w", errCannotIsolate, errors.Unwrap(err))
		}
		return nil, err
	}
	return w, nil
}

// ask sends one message and reads the answer. After an error the worker is of no more use.
func (w *worker) ask(ctx context.Context, message, answer any, limit time.Duration) error {
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	defer context.AfterFunc(limited, func() { _, _ = w.orders.Close(), w.replies.Close() })()
	err := w.send.Encode(message)
	if err == nil {
		err = w.receive.Decode(answer)
	}
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case limited.Err() != nil:
		return fmt.Errorf("the worker gave no answer in %s", limit)
	}
	output, _ := os.ReadFile(filepath.Join(w.dir, stderrFile))
	lastWords, _, _ := strings.Cut(strings.TrimSpace(string(output)), "\n")
	return errors.New(strings.TrimSuffix("the worker died: "+lastWords, ": "))
}

// stop lets the worker end its operator, and kills it if it does not.
func (w *worker) stop() {
	_, _ = w.orders.Close(), w.replies.Close()
	timer := time.AfterFunc(3*time.Second, func() { _ = w.cmd.Process.Kill() })
	_ = w.cmd.Wait()
	timer.Stop()
	w.release()
	_ = os.RemoveAll(w.dir) // its mounts ended with it
}
