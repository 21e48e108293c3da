package report

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/trial"
)

func namesIn(dir string) []string { return each(must(os.ReadDir(dir)), os.DirEntry.Name) }

func unmasked(text string) string { return text }

func TestClearRemovesEveryReportAndNothingElse(t *testing.T) {
	out, file := t.TempDir(), must(ReadFinding(frozenFinding))
	trace := must(NewTrace(out))
	trace.Add(trial.Order{}, &trial.Recording{})
	succeed(t, errors.Join(Prepare(out), example().Write(out), trace.Save(unmasked), file.save(out), os.WriteFile(filepath.Join(out, "notes.md"), nil, 0o644)))
	if got := namesIn(out); len(got) != len(ownContent)+2 {
		t.Fatalf("a run leaves %s, and %s are known", got, slices.Collect(maps.Keys(ownContent)))
	}
	succeed(t, errors.Join(Prepare(out), example().Write(out), file.save(out), Clear(out)))
	if got := slices.Concat(namesIn(out), namesIn(filepath.Join(out, "findings"))); !slices.Equal(got, []string{"findings", "notes.md", file.ID + ".yaml"}) {
		t.Errorf("it leaves %s", got)
	}
}

func TestWhatTheFirstReleaseWroteIsCleared(t *testing.T) {
	out := t.TempDir()
	succeed(t, errors.Join(os.CopyFS(out, os.DirFS("testdata/v1/out")), Clear(out)))
	if had, left := namesIn("testdata/v1/out"), namesIn(out); len(had) != len(ownContent) || len(left) > 0 {
		t.Errorf("of %s it leaves %s", had, left)
	}
}

func TestAFileOfTheUsersIsNeverLost(t *testing.T) {
	file := must(ReadFinding(frozenFinding))
	for name, content := range map[string]string{
		jsonName:                 `{"version": 1, "summary": {}, "findings": []}`,
		junitName:                `<?xml version="1.0"?>` + "\n" + `<testsuites name="unit"></testsuites>`,
		sarifName:                `{"runs": [{"tool": {"driver": {"name": "gosec"}}}]}`,
		markdownName:             "# Summary\n\n## seatrial: what we learned\n",
		htmlName:                 "<!DOCTYPE html>\n<title>Coverage</title>",
		traceName:                "execve(...)\n",
		FindingPath("", file.ID): "id: mine\n",
	} {
		out := t.TempDir()
		path := filepath.Join(out, name)
		succeed(t, errors.Join(Prepare(out), os.WriteFile(path, []byte(content), 0o644), Clear(out)))
		trace, traceErr := NewTrace(out)
		early, late := errors.Join(Prepare(out), traceErr), errors.Join(example().Write(out), trace.Save(unmasked), file.save(out))
		if late == nil || !strings.Contains(late.Error(), path) || ownContent[name] != nil && early == nil {
			t.Errorf("%s: before the run %v, and after it %v", name, early, late)
		}
		if got := string(must(os.ReadFile(path))); got != content {
			t.Errorf("%s is now %s", name, got)
		}
	}
}

func TestALinkToAReportStaysAndLeadsToNoOldOne(t *testing.T) {
	out, target := t.TempDir(), filepath.Join(t.TempDir(), "step-summary")
	succeed(t, errors.Join(os.WriteFile(target, nil, 0o644), os.Symlink(target, filepath.Join(out, markdownName))))
	for range 2 {
		succeed(t, errors.Join(Prepare(out), example().Write(out)))
		written := must(os.ReadFile(target))
		if succeed(t, Clear(out)); len(written) == 0 || len(must(os.ReadFile(target))) > 0 {
			t.Fatal("the report must reach the link's target, and be cleared there")
		}
	}
}

func TestWriteWholeKeepsTheModeAndReplacesAtOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), "baseline.yaml")
	succeed(t, errors.Join(os.WriteFile(path, []byte("old"), 0o600), os.Chmod(path, 0o660), os.Link(path, path+".open")))
	succeed(t, writeWhole(path, []byte("new")))
	if mode := must(os.Stat(path)).Mode(); mode != 0o660 || string(must(os.ReadFile(path))) != "new" || string(must(os.ReadFile(path+".open"))) != "old" {
		t.Errorf("the mode is %s, or the old file was written to", mode)
	}
	if got := namesIn(filepath.Dir(path)); len(got) != 2 {
		t.Errorf("it leaves %s", got)
	}
}
