// Package discover finds what a config leaves out in an operator's source tree:
// the manifests, the main package and a sample. It goes by the conventions of
// Kubebuilder and Operator SDK, and takes only what can be read without error.
package discover

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/seatrial/seatrial/internal/project"
)

// A Layout is a completed config, with the choices that completed it.
type Layout struct {
	Dir    string
	Config project.Config
	// Each choice is nil if the config already had that key.
	Install, Operator, Sample *Choice
}

// A Choice is what was taken for one key. Its paths are relative to the project.
type Choice struct {
	Taken string
	// Others are valid candidates too.
	Others []string
	// Broken are the errors of the candidates that came before it.
	Broken []string
}

// Complete stops at the first valid candidates.
func Complete(dir string, config project.Config) (*Layout, error) { return search(dir, config, false) }

// Survey also lists the other candidates.
func Survey(dir string, config project.Config) (*Layout, error) { return search(dir, config, true) }

type finder struct {
	*Layout
	tree
	survey bool
	// contents are those of the manifests that were found, which are slow to render again.
	contents project.Contents
}

func search(dir string, config project.Config, survey bool) (*Layout, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	f := finder{Layout: &Layout{Dir: dir, Config: config}, survey: survey}
	if len(config.Install) > 0 && config.HasOperator() && len(config.Samples) > 0 {
		return f.Layout, nil
	}
	f.tree = walk(dir)
	if len(config.Install) == 0 {
		if err := f.findInstall(); err != nil {
			return nil, err
		}
	}
	if !config.HasOperator() {
		if err := f.findOperator(); err != nil {
			return nil, err
		}
	}
	if len(config.Samples) == 0 {
		if err := f.findSample(); err != nil {
			return nil, err
		}
	}
	return f.Layout, nil
}

// Summary has a line for each choice.
func (l *Layout) Summary() (lines []string) {
	add := func(what string, c *Choice) {
		if c == nil {
			return
		}
		for _, broken := range c.Broken {
			lines = append(lines, "skipped: "+broken)
		}
		if c.Taken != "" {
			lines = append(lines, fmt.Sprintf("found the %s: %s", what, c.Taken))
		}
	}
	add("manifests", l.Install)
	add("main package", l.Operator)
	add("sample", l.Sample)
	if l.Sample != nil && len(l.Config.CRDs) > 0 {
		lines = append(lines, fmt.Sprintf("only %s is tested; choose others with --sample, or with crds in %s", strings.Join(l.Config.CRDs, ", "), project.ConfigName))
	}
	return lines
}

func (l *Layout) abs(paths ...string) (absolute []string) {
	for _, path := range paths {
		absolute = append(absolute, filepath.Join(l.Dir, path))
	}
	return absolute
}

// brief is the start of an error, on one line.
func brief(err error) string {
	const most = 300
	text := []rune(strings.Join(strings.Fields(err.Error()), " "))
	if len(text) > most {
		return string(text[:most]) + "..."
	}
	return string(text)
}
