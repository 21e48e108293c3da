// Package outside plays the world beyond a test cluster. It runs the user's services, leads the
// operator's connections to them, and asks the user's observers what has become of them.
package outside

import (
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/seatrial/seatrial/internal/janitor"
	"github.com/seatrial/seatrial/internal/testenv/container/supervisor"
	"github.com/seatrial/seatrial/internal/testenv/pki"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/observed"
)

// Patience is how long a service may take to listen or to answer, and an observer to end.
const Patience = 20 * time.Second

// mostOutput is for what a service prints in one case, for one reply, and for an observer's output.
const mostOutput = 16 << 20

// An Error is a fault of one of the user's services or observers. It says nothing about the operator.
type Error struct{ error }

// Options are what a [World] needs of its test cluster.
type Options struct {
	protocol.Outside
	// Dir is emptied for each case.
	Dir     string
	Janitor *janitor.Janitor
	// User, if set, is whom the commands run as.
	User      *supervisor.User
	Authority *pki.Authority
	Cluster   Cluster
	// Patience is [Patience], but in tests.
	Patience time.Duration
}

// A Cluster knows whose an address is, and sees the operator's HTTP calls.
type Cluster interface {
	// NameOf is that of a pod, or NAME.NAMESPACE for a Service.
	NameOf(netip.Addr) (name string, found bool)
	// CallOutside records a call, and injects a fault that is aimed at it.
	CallOutside(*http.Request, trace.Request, http.RoundTripper) (*http.Response, error)
}

// A World is the services and the observers of one test cluster.
type World struct {
	Options
	services  []*service
	observers []*observer
	// usedAt is when the operator last sent anything to a command, or 0 if not since that started.
	usedAt atomic.Int64

	mu sync.Mutex
	// names has each DNS name that was looked up, at the index that gives its address.
	names      []string
	streams    map[*stream]bool
	unanswered []string
	failure    error
}

// Start returns once every service listens.
func Start(options Options) (*World, error) {
	w := &World{Options: options, streams: map[*stream]bool{}}
	for _, config := range options.Services {
		s, err := newService(w, config)
		if err != nil {
			return nil, err
		}
		w.services = append(w.services, s)
	}
	for _, config := range options.Observers {
		w.observers = append(w.observers, &observer{Observer: config})
	}
	if err := w.restart(); err != nil {
		w.Stop()
		return nil, err
	}
	return w, nil
}

// IsUsed reports whether the operator has reached a command since that started.
func (w *World) IsUsed() bool { return w.usedAt.Load() != 0 }

// Empty starts the services again, unless they are as new.
func (w *World) Empty() error {
	if !w.IsUsed() && w.Err() == nil {
		return nil
	}
	return w.restart()
}

// Begin starts a case from what the observers print now: what a server seeds, and what the operator made as it started.
func (w *World) Begin() (err error) {
	w.Unanswered()
	for _, o := range w.observers {
		if o.initial == nil || w.IsUsed() {
			if o.initial, err = w.ask(o.Observer); err != nil {
				return err
			}
		}
		o.tracker = observed.Track(o.Name, o.initial)
	}
	return nil
}

func (w *World) restart() error {
	w.Stop()
	if err := errors.Join(os.RemoveAll(w.Dir), os.Mkdir(w.Dir, 0o700)); err != nil {
		return err
	}
	w.usedAt.Store(0)
	for _, o := range w.observers {
		o.initial = nil
	}
	w.mu.Lock()
	w.failure = nil
	w.mu.Unlock()
	for _, s := range w.services {
		if err := s.start(); err != nil {
			w.fail(err)
			return Error{err}
		}
	}
	return nil
}

// Stop ends the services' processes.
func (w *World) Stop() {
	for _, s := range w.services {
		s.stop()
	}
}

// Err is the first thing that went wrong with a service in this case.
func (w *World) Err() error {
	for _, s := range w.services {
		if err := s.exitError(); err != nil {
			w.fail(err)
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.failure
}

func (w *World) fail(err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.failure == nil {
		w.failure = Error{err}
	}
}

// Busy reports whether a service is still at work for the operator. One that spins by itself does not hold up a step for long.
func (w *World) Busy() bool {
	if time.Since(time.Unix(0, w.usedAt.Load())) < thinkingTime && slices.ContainsFunc(w.services, (*service).isRunning) {
		return true
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for s := range w.streams {
		if s.isWaiting() && w.failure == nil {
			return true
		}
	}
	return false
}

// Unanswered returns the calls since the last time that no fixed reply matched. They count as failed dials.
func (w *World) Unanswered() (calls []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	calls, w.unanswered = w.unanswered, nil
	return calls
}

func (w *World) noteUnanswered(to destination, path string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if call := fmt.Sprint(to.host, ":", to.port, path); !slices.Contains(w.unanswered, call) {
		w.unanswered = append(w.unanswered, call)
	}
}
