package world

import (
	"encoding/json"
	"io"
	"sync"

	"github.com/seatrial/seatrial/internal/secret"
	"github.com/seatrial/seatrial/internal/trial"
)

// standingSecrets are the Secrets that exist. No step records those that were made as the operator started.
func (w *world) standingSecrets() (objects []json.RawMessage) {
	for _, object := range w.gate.Since(0) {
		if object.Ref.Kind == "Secret" {
			objects = append(objects, object.Object)
		}
	}
	return objects
}

// learnSecrets is for what leaves the world in another way than a recording.
func (w *world) learnSecrets(known *secret.Set) *secret.Set {
	if w.cluster == nil {
		return known
	}
	for _, object := range w.gate.Since(0) {
		if known.Spare(object.Ref.Name); object.Ref.Kind == "Secret" {
			known.AddSecret(object.Object)
		}
	}
	return known
}

// A maskedLog is the operator's log in a world that is kept. It holds back
// the lines until the case has ended, and so has shown what is secret.
type maskedLog struct {
	mu   sync.Mutex
	held []string
	out  io.Writer
	mask func(string) string
}

// Write takes one line.
func (l *maskedLog) Write(line []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.held = append(l.held, string(line))
	return len(line), l.flush()
}

func (l *maskedLog) open(out io.Writer, mask func(string) string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.out, l.mask = out, mask
	return l.flush()
}

func (l *maskedLog) flush() (err error) {
	for ; l.out != nil && len(l.held) > 0 && err == nil; l.held = l.held[1:] {
		_, err = io.WriteString(l.out, l.mask(l.held[0]))
	}
	return err
}

// maskFor knows the secrets of the parent, of a case, and of the world as it is at each call.
func (w *world) maskFor(order trial.Order, recording *trial.Recording) func(string) string {
	known := secret.NewSet()
	known.Add(order.Secrets...)
	for _, step := range recording.Steps {
		for _, version := range step.Versions {
			if version.Ref.Kind == "Secret" {
				known.AddSecret(version.Object)
			}
		}
	}
	return func(line string) string { return w.learnSecrets(known).Mask(line) }
}
