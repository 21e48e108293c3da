package recording

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/diff"

	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/secret"
)

// version1 is a run of the check update on an operator that never updates its Service. It must never be made again.
const version1 = "testdata/version1"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func unzipped(path string) []byte {
	return must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(must(os.ReadFile(path)))))))
}

func TestVersion1OpensWhole(t *testing.T) {
	rec := must(Open(version1))
	// Encoding it again shows a key that is no longer read.
	expectAllOf := func(path string, read any) {
		if difference := diff.Diff(field.Decode(unzipped(path)), field.Decode(must(json.Marshal(read)))); difference != "" {
			t.Errorf("%s: %s", path, difference)
		}
	}
	expectAllOf(indexPath(version1), rec.Index)
	for i := range rec.Traces {
		expectAllOf(tracePath(version1, i), must(rec.Trace(i)))
	}
	if files := must(os.ReadDir(version1 + "/traces")); rec.Version != 1 || len(files) != len(rec.Traces) {
		t.Errorf("version %d, with %d of %d traces", rec.Version, len(rec.Traces), len(files))
	}
}

func copyOfVersion1(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(version1)); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestADamagedRecordingSaysWhatIsWrong(t *testing.T) {
	none := secret.NewSet().Pseudonyms()
	setInIndex := func(key string, value any) func(string) error {
		return func(dir string) error {
			return write(indexPath(dir), field.With(field.Decode(unzipped(indexPath(dir))), field.Keys(key), value), none)
		}
	}
	asFirstTrace := func(document string) func(string) error {
		return func(dir string) error { return write(tracePath(dir, 0), json.RawMessage(document), none) }
	}
	for _, test := range []struct {
		name   string
		damage func(dir string) error
		want   string
	}{
		{"no folder", os.RemoveAll, "has no recording; make one with"},
		{"no index", func(dir string) error { return os.Remove(indexPath(dir)) }, "has no recording"},
		{"an index that is cut short", func(dir string) error { return os.Truncate(indexPath(dir), 100) }, "recording.json.gz is damaged"},
		{"a newer version", setInIndex("version", Version+1), "it has version 2, and this seatrial reads version 1"},
		{"a newer version of another shape", func(dir string) error {
			return errors.Join(setInIndex("version", Version+1)(dir), setInIndex("checks", 3)(dir))
		}, "it has version 2"},
		{"no version", setInIndex("version", nil), "no whole recording"},
		{"no sample", setInIndex("samples", nil), "no whole recording"},
		{"more steps served than run", setInIndex("traces", []Entry{{Steps: scenario.Create(nil), Serves: []int{2}}}), "no whole recording"},
		{"a missing trace", func(dir string) error { return os.Remove(tracePath(dir, 1)) }, "the recording lacks a trace"},
		{"an empty trace file", func(dir string) error { return os.Truncate(tracePath(dir, 0), 0) }, "00000.json.gz is damaged"},
		{"a trace of another shape", asFirstTrace(`{"steps": 3}`), "00000.json.gz is damaged"},
		{"a trace with no step", asFirstTrace(`{}`), "00000.json.gz is damaged (it has 0 steps"},
		{"a trace that stops for no reason", setInIndex("traces", []Entry{{Steps: slices.Repeat(scenario.Create(nil), 99)}}), "and its scenario 99"},
	} {
		t.Run(test.name, func(t *testing.T) {
			dir := copyOfVersion1(t)
			if err := test.damage(dir); err != nil {
				t.Fatal(err)
			}
			rec, err := Open(dir)
			if err == nil {
				_, err = rec.Trace(0)
			}
			if err == nil || !strings.Contains(err.Error(), test.want) {
				t.Errorf("got %v, want %q", err, test.want)
			}
		})
	}
}

func TestPrepare(t *testing.T) {
	for _, test := range []struct {
		name, foreign string
		refused       bool
	}{
		{"a file beside the recording stays", "notes.txt", false},
		{"a file among the traces stops it", "traces/notes.txt", true},
	} {
		t.Run(test.name, func(t *testing.T) {
			dir := copyOfVersion1(t)
			foreign := filepath.Join(dir, test.foreign)
			if err := os.WriteFile(foreign, nil, 0o644); err != nil {
				t.Fatal(err)
			}
			err := Prepare(dir)
			if (err != nil) != test.refused || test.refused && !strings.Contains(err.Error(), foreign+" is not a part of a recording") {
				t.Errorf("got %v", err)
			}
			for path, stays := range map[string]bool{foreign: true, indexPath(dir): test.refused, tracePath(dir, 0): test.refused} {
				if _, err := os.Stat(path); (err == nil) != stays {
					t.Errorf("%s: %v", path, err)
				}
			}
		})
	}
}
