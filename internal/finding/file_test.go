package finding

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/internal/plan"
	"github.com/seatrial/seatrial/internal/project"
)

func TestAFileOfVersion1OpensWholeAndMovesWithItsProject(t *testing.T) {
	stored := string(must(os.ReadFile(frozenFinding)))
	t.Chdir(t.TempDir())
	path := FilePath(".", "value-1a2b3c4d")
	save(t, path, []byte(stored))
	file := must(ReadFile(path))
	if want := must(filepath.Abs("manager")); file.Project.Operator != want || file.Run.Seed != plan.DefaultSeed {
		t.Errorf("the operator is %s, want %s; the seed is %d", file.Project.Operator, want, file.Run.Seed)
	}
	saveFile(t, ".", file)
	renamed := strings.NewReplacer("\nversion: 1", "\nversion: 7", "experiment:", "case:", "lent:", "granted:", "means:", "trigger:", "verb: prod", "verb: reconcile", "mishap:", "type:")
	save(t, "want.yaml", []byte(renamed.Replace("\n"+stored)))
	keepsAll(t, "want.yaml", path)
}

func TestOlderFilesAreReadInTodaysWords(t *testing.T) {
	const (
		common = "id: restart-1a2b3c4d\ncheck: restart\nproject: {version: 1}\nsample: {apiVersion: v1, kind: Store, name: shop}\nrun: {seed: 4}\n"
		// The resource has the old words too, as its own.
		create = "{verb: apply, objects: [{spec: {means: a, mishap: b, verb: prod}}], "
		older  = "lent: [pods]\nexperiment: {aspect: disturbed, steps: [" + create + "fault: {mishap: kill, nth: 2}}, {verb: prod, means: touch}]}\n"
		today  = "granted: [pods]\ncase: {aspect: disturbed, steps: [" + create + "fault: {type: kill, nth: 2}}, {verb: reconcile, trigger: touch}]}\n"
	)
	want := must(yaml.YAMLToJSON([]byte("version: 7\nmessage: ''\n" + common + today)))
	for name, content := range map[string]string{"version 1": "version: 1\n" + older, "version 2": "version: 2\n" + older, "version 3": "version: 3\n" + today, "version 4": "version: 4\n" + today, "version 5": "version: 5\n" + today} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "finding.yaml")
			save(t, path, []byte(common+content))
			if got := must(yaml.YAMLToJSON(must(must(ReadFile(path)).Encode("out")))); !bytes.Equal(got, want) {
				t.Errorf("got\n%s, want\n%s", got, want)
			}
		})
	}
}

func TestAFileHasTheSeedAndThePaceOfItsRun(t *testing.T) {
	old, out := must(ReadFile(frozenFinding)), t.TempDir()
	ran := RunOptions{Seed: 0, Deep: true}
	ran.Quiet.Duration, ran.Patience.Duration = 3*time.Second, 4500*time.Millisecond
	saveFile(t, out, OriginOf(&project.Project{Config: old.Project}).Files(Symptom{ID: old.ID, Replay: Replay{Case: old.Case, Run: ran}})[0])
	if got := must(ReadFile(FilePath(out, old.ID))).Run; got != ran {
		t.Errorf("got %+v, want %+v", got, ran)
	}
}

func TestABadFindingFileIsNamed(t *testing.T) {
	whole := string(must(os.ReadFile(frozenFinding)))
	cut, _, _ := strings.Cut(whole, "  steps:")
	for want, content := range map[string]string{
		"install a newer one":   "version: 8\nnovelty: true\n",
		"no whole finding file": cut,
		`unknown field "chekc"`: strings.Replace(whole, "check:", "chekc:", 1),
	} {
		path := filepath.Join(t.TempDir(), "finding.yaml")
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
		if _, err := ReadFile(path); err == nil || !strings.Contains(err.Error(), path) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want the path and %q", err, want)
		}
	}
}
