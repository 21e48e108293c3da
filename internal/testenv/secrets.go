package testenv

import (
	"encoding/json"
	"io"
	"sync"

	"github.com/seatrial/seatrial/internal/secret"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
	"github.com/seatrial/seatrial/internal/trace"
)

// existingSecrets returns all Secrets. Those that the operator created at startup appear in no step.
func (tc *testCluster) existingSecrets() (objects []json.RawMessage) {
	for _, object := range tc.interceptor.Since(0) {
		if object.Ref.Kind == "Secret" {
			objects = append(objects, object.Object)
		}
	}
	return objects
}

// learnSecrets adds the cluster's Secrets to known, to mask text that is not part of a trace.
func (tc *testCluster) learnSecrets(known *secret.Set) *secret.Set {
	if tc.cluster == nil {
		return known
	}
	for _, object := range tc.interceptor.Since(0) {
		if known.Spare(object.Ref.Name); object.Ref.Kind == "Secret" {
			known.AddSecret(object.Object)
		}
	}
	return known
}

// A maskedLog is the operator's log in a cluster that is kept. It buffers the
// lines until the scenario has ended, because only then are all secrets known.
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

// maskFor returns a function that masks the task's secrets, the trace's, and those in the cluster at the time of the call.
func (tc *testCluster) maskFor(task protocol.Order, result *trace.Trace) func(string) string {
	known := secret.NewSet()
	known.Add(task.Secrets...)
	for _, step := range result.Steps {
		for _, version := range step.Versions {
			if version.Ref.Kind == "Secret" {
				known.AddSecret(version.Object)
			}
		}
	}
	return func(line string) string { return tc.learnSecrets(known).Mask(line) }
}
