// Package profile shows where a run's time goes, if the variable SEATRIAL_PROFILE names a folder.
package profile

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime/pprof"
	"strings"
	"sync"
)

// Env names the folder. Workers inherit it.
const Env = "SEATRIAL_PROFILE"

// Prepare makes the folder, and its path absolute, since each worker has a working directory of its own.
func Prepare() error {
	dir := os.Getenv(Env)
	if dir == "" {
		return nil
	}
	dir, err := filepath.Abs(dir)
	if err == nil {
		err = os.MkdirAll(dir, 0o755)
	}
	if err != nil {
		return fmt.Errorf("%s must name a folder that can be written: %w", Env, err)
	}
	return os.Setenv(Env, dir)
}

var (
	mu      sync.Mutex
	current *os.File
	// process stands for its id, which is 1 for each live worker.
	process = rand.Text()[:6]
)

// Start ends this process's CPU profile, and begins the one of the given phase.
func Start(phase string) {
	Stop()
	mu.Lock()
	defer mu.Unlock()
	if current = open(phase + "-" + process + ".pprof"); current != nil {
		_ = pprof.StartCPUProfile(current) // it fails only if `go test` is profiling already
	}
}

// Stop ends this process's CPU profile, and writes one of its heap.
func Stop() {
	mu.Lock()
	defer mu.Unlock()
	if current != nil {
		pprof.StopCPUProfile()
		if heap := open(strings.TrimSuffix(filepath.Base(current.Name()), ".pprof") + ".heap"); heap != nil {
			_, _ = pprof.WriteHeapProfile(heap), heap.Close()
		}
		_, current = current.Close(), nil
	}
}

var isOn = os.Getenv(Env) != ""

// Label tags the samples of this goroutine, and of those that it starts, until done is called.
func Label(key string, words ...string) (done func()) {
	if !isOn {
		return func() {}
	}
	pprof.SetGoroutineLabels(pprof.WithLabels(context.Background(), pprof.Labels(key, strings.Join(words, " "))))
	return func() { pprof.SetGoroutineLabels(context.Background()) }
}

var timeline = sync.OnceValue(func() *os.File { return open("timeline.jsonl") })

// Note adds a line to the timeline.
func Note[T any](line T) {
	if file := timeline(); file != nil {
		_ = json.NewEncoder(file).Encode(line) // a profile changes no verdict
	}
}

func open(name string) *os.File {
	dir := os.Getenv(Env)
	if dir == "" {
		return nil
	}
	file, err := os.Create(filepath.Join(dir, name))
	if err != nil {
		fmt.Fprintln(os.Stderr, "seatrial:", err)
	}
	return file
}
