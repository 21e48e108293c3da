package report

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/finding"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
	"github.com/seatrial/seatrial/internal/trace"
)

func namesIn(dir string) (names []string) {
	for _, entry := range must(os.ReadDir(dir)) {
		names = append(names, entry.Name())
	}
	return names
}

func unmasked(text string) string { return text }

func TestClearRemovesEveryReportAndNothingElse(t *testing.T) {
	out, file := t.TempDir(), must(finding.ReadFile(frozenFinding))
	traceFile := must(NewTrace(out))
	traceFile.Add(protocol.Order{}, &trace.Trace{})
	succeed(t, errors.Join(Prepare(out), Write(example(), out), traceFile.Save(nil, unmasked), WriteFindingFiles(out, file), os.WriteFile(filepath.Join(out, "notes.md"), nil, 0o644)))
	if got := namesIn(out); len(got) != len(ownContent)+2 {
		t.Fatalf("a run leaves %s, and %s are known", got, slices.Collect(maps.Keys(ownContent)))
	}
	succeed(t, errors.Join(Prepare(out), Write(example(), out), WriteFindingFiles(out, file), Clear(out)))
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
	file := must(finding.ReadFile(frozenFinding))
	for name, content := range map[string]string{
		jsonName:                      `{"version": 1, "summary": {}, "findings": []}`,
		junitName:                     `<?xml version="1.0"?>` + "\n" + `<testsuites name="unit"></testsuites>`,
		sarifName:                     `{"runs": [{"tool": {"driver": {"name": "gosec"}}}]}`,
		markdownName:                  "# Summary\n\n## seatrial: what we learned\n",
		htmlName:                      "<!DOCTYPE html>\n<title>Coverage</title>",
		traceName:                     "execve(...)\n",
		finding.FilePath("", file.ID): "id: mine\n",
	} {
		out := t.TempDir()
		path := filepath.Join(out, name)
		succeed(t, errors.Join(Prepare(out), os.WriteFile(path, []byte(content), 0o644), Clear(out)))
		traceFile, traceErr := NewTrace(out)
		early, late := errors.Join(Prepare(out), traceErr), errors.Join(Write(example(), out), traceFile.Save(nil, unmasked), WriteFindingFiles(out, file))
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
		succeed(t, errors.Join(Prepare(out), Write(example(), out)))
		written := must(os.ReadFile(target))
		if succeed(t, Clear(out)); len(written) == 0 || len(must(os.ReadFile(target))) > 0 {
			t.Fatal("the report must reach the link's target, and be cleared there")
		}
	}
}

func TestPrepareNamesTheFlag(t *testing.T) {
	if err := Prepare(frozenFinding); err == nil || !strings.Contains(err.Error(), "--out") {
		t.Errorf("a file as the folder gives %v", err)
	}
}
