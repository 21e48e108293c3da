package project

import (
	"fmt"
	"strings"
	"sync"
	"time"
)

// progressInterval is long enough that a cached build shows nothing, and a CI log stays short.
const progressInterval = 10 * time.Second

// whileWaiting calls tell at intervals until there is a result.
func whileWaiting(result <-chan error, tell func(elapsed time.Duration)) error {
	began, ticks := time.Now(), time.Tick(progressInterval)
	for {
		select {
		case err := <-result:
			return err
		case <-ticks:
			tell(time.Since(began).Round(time.Second))
		}
	}
}

// A buildOutput is what `go build -v` has printed so far.
type buildOutput struct {
	mu   sync.Mutex
	text strings.Builder
}

func (o *buildOutput) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *buildOutput) parse() (modules, packages int, messages []string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for line := range strings.Lines(o.text.String()) {
		switch line = strings.TrimRight(line, "\n"); {
		case line == "":
		case strings.HasPrefix(line, "go: downloading "):
			modules++
		case !strings.ContainsAny(line, " \t"): // an import path
			packages++
		default:
			messages = append(messages, line)
		}
	}
	return modules, packages, messages
}

func (o *buildOutput) progress() string {
	modules, packages, _ := o.parse()
	if packages == 0 && modules > 0 {
		return fmt.Sprintf("downloading module %d", modules)
	}
	if packages == 0 {
		return "go build is running"
	}
	return fmt.Sprintf("compiling package %d", packages)
}

func (o *buildOutput) lastMessages() []string {
	_, _, messages := o.parse()
	return messages[max(0, len(messages)-20):]
}
