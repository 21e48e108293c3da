package recording

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/secret"
	"github.com/seatrial/seatrial/internal/trace"
)

// Prepare makes the folder, and removes an earlier recording from it. It refuses one whose traces/ is not a recording's.
func Prepare(dir string) error {
	traces := filepath.Dir(tracePath(dir, 0))
	if err := os.MkdirAll(traces, 0o755); err != nil {
		return err
	}
	files, err := os.ReadDir(traces)
	if err != nil {
		return err
	}
	for _, file := range files {
		if !traceName.MatchString(file.Name()) {
			return fmt.Errorf("%s is not a part of a recording; give --record a folder of its own", filepath.Join(traces, file.Name()))
		}
	}
	if err := os.Remove(indexPath(dir)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, file := range files {
		if err := os.Remove(filepath.Join(traces, file.Name())); err != nil {
			return err
		}
	}
	return nil
}

var traceName = regexp.MustCompile(`^\d{5,}\.json\.gz$`)

// Write saves a recording in a folder that was prepared. The index comes last, so that one which was cut short does not open.
func Write(dir string, index Index, traceAt func(int) *trace.Trace, pseudonyms *secret.Pseudonyms) error {
	var writing errgroup.Group
	writing.SetLimit(runtime.GOMAXPROCS(0))
	for i := range index.Traces {
		writing.Go(func() error { return write(tracePath(dir, i), traceAt(i), pseudonyms) })
	}
	if err := writing.Wait(); err != nil {
		return err
	}
	index.Version = Version
	return write(indexPath(dir), index, pseudonyms)
}

// CaseUnder returns a case as a check plans it from a recording that was written with these pseudonyms.
func CaseUnder(pseudonyms *secret.Pseudonyms, c check.Case) (masked check.Case, err error) {
	document, err := json.Marshal(c)
	if err == nil {
		document, err = pseudonyms.JSON(document)
	}
	if err == nil {
		err = json.Unmarshal(document, &masked)
	}
	if sortKeys(masked.Steps); masked.Probe != nil {
		masked.Probe.Marked = field.Encode(field.Decode(masked.Probe.Marked))
	}
	return masked, err
}

func write(path string, content any, pseudonyms *secret.Pseudonyms) error {
	document, err := json.Marshal(content)
	if err == nil {
		document, err = pseudonyms.JSON(document)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	_, _ = zipper.Write(document) // a buffer takes everything
	_ = zipper.Close()
	return os.WriteFile(path, zipped.Bytes(), 0o644)
}
