// Package wholefile replaces a file atomically, so that a failed write leaves the old one as it was.
// The file keeps its mode, and a link to it stays.
package wholefile

import (
	"io"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// Write replaces the file at path with content.
func Write(path string, content []byte) error {
	return Stream(path, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}

// Stream replaces the file at path with what write writes, unless that fails.
func Stream(path string, write func(io.Writer) error) error {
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
