package report

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

const (
	jsonName = "report.json"
	htmlName = "report.html"
)

// Write saves every view in dir. One that fails does not keep back the others.
func (r *Report) Write(dir string) (err error) {
	for _, view := range []struct {
		name   string
		render func() ([]byte, error)
	}{
		{jsonName, func() ([]byte, error) { return indented(r) }},
		{"junit.xml", r.junit},
		{"report.sarif", r.sarif},
		{"summary.md", func() ([]byte, error) { return r.markdown(), nil }},
		{htmlName, func() ([]byte, error) { return r.html(dir) }},
	} {
		content, failed := view.render()
		if failed == nil {
			failed = writeWhole(filepath.Join(dir, view.name), content)
		}
		err = errors.Join(err, failed)
	}
	return err
}

func indented[T any](document T) ([]byte, error) {
	encoded, err := json.MarshalIndent(document, "", "  ")
	return append(encoded, '\n'), err
}

// writeWhole leaves the old file as it was if the new one cannot be written to its end.
func writeWhole(path string, content []byte) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	draft := fmt.Sprintf("%s.%d.tmp", path, os.Getpid())
	err := os.WriteFile(draft, content, 0o644)
	if err == nil {
		err = os.Rename(draft, path)
	}
	if err != nil {
		_ = os.Remove(draft)
	}
	return err
}
