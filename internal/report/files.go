package report

import (
	"encoding/json"
	"errors"
	"io"
	"path/filepath"

	"github.com/google/renameio/v2"
)

const (
	jsonName     = "report.json"
	junitName    = "junit.xml"
	sarifName    = "report.sarif"
	markdownName = "summary.md"
	htmlName     = "report.html"
	traceName    = "trace.txt"
)

// Write saves every view in dir. One that fails does not keep back the others.
func (r *Report) Write(dir string) (err error) {
	for _, view := range []struct {
		name   string
		render func() ([]byte, error)
	}{
		{jsonName, func() ([]byte, error) { return indented(r) }},
		{junitName, r.junit},
		{sarifName, r.sarif},
		{markdownName, func() ([]byte, error) { return r.markdown(), nil }},
		{htmlName, func() ([]byte, error) { return r.html(dir) }},
	} {
		content, failed := view.render()
		if failed == nil {
			failed = writeOwn(filepath.Join(dir, view.name), content)
		}
		err = errors.Join(err, failed)
	}
	return err
}

func indented[T any](document T) ([]byte, error) {
	encoded, err := json.MarshalIndent(document, "", "  ")
	return append(encoded, '\n'), err
}

// writeOwn is for the output folder, where a file of the user's may have the same name.
func writeOwn(path string, content []byte) error {
	if err := mayReplace(path); err != nil {
		return err
	}
	return writeWhole(path, content)
}

// writeWhole leaves the old file as it was if the new one cannot be written to its end. The file keeps its mode, and a link to it stays.
func writeWhole(path string, content []byte) error {
	return streamWhole(path, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}

func streamWhole(path string, write func(io.Writer) error) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	draft, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithPermissions(0o644), renameio.WithExistingPermissions())
	if err != nil {
		return err
	}
	defer func() { _ = draft.Cleanup() }()
	if err := write(draft); err != nil {
		return err
	}
	return draft.CloseAtomicallyReplace()
}
