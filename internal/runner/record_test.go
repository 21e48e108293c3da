package runner_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/seatrial/seatrial/internal/checks"
	"github.com/seatrial/seatrial/internal/checks/checktest"
	"github.com/seatrial/seatrial/internal/checks/checktest/script"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/finding"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/recording"
	"github.com/seatrial/seatrial/internal/runner"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/tracetest"
)

func record(t testing.TB, p *project.Project, options runner.Options, clusters runner.Clusters) (live *finding.Result, dir string) {
	t.Helper()
	options.Record = true
	r := must(runner.New(p, options))
	live = must(r.Run(t.Context(), clusters, checktest.Unobserved{}))
	return live, save(t, r)
}

func save(t testing.TB, r *runner.Runner) (dir string) {
	t.Helper()
	dir = t.TempDir()
	if err := errors.Join(recording.Prepare(dir), r.SaveRecording(dir)); err != nil {
		t.Fatal(err)
	}
	return dir
}

func judge(ctx context.Context, dir string) (*finding.Result, error) {
	rec, err := recording.Open(dir)
	if err != nil {
		return nil, err
	}
	return runner.FromRecording(rec, named(rec.Checks...)).Judge(ctx, checktest.Unobserved{})
}

func TestJudgingARecordingGivesTheResultOfItsRun(t *testing.T) {
	withPrevious := projectOf("", buggyFields...)
	withPrevious.Previous = &protocol.Release{}
	twoSamples := projectOf("", "tier", "team")
	twoSamples.Samples = append(twoSamples.Samples, project.Sample{
		Ref: tracetest.RefTo("Store annex"), Object: tracetest.Object("Store annex", "spec: {}"), Schema: schemaOf("tier"),
	})
	var crashes, misses int
	for name, test := range map[string]struct {
		project  *project.Project
		options  runner.Options
		clusters runner.Clusters
		// shows is in the result if the run was as the name says.
		shows string
	}{
		"every check": {withPrevious, runner.Options{Checks: checks.All(), Patience: 3 * time.Second}, checktest.Paced(buggy), `"check":"upgrade"`},
		"two samples": {twoSamples, runner.Options{Checks: checks.All()}, checktest.Scripted(script.ForEach(func(c *cluster, owner, name string) {
			c.PutOnce(fmt.Sprintf("Service %.40s-web", name), script.TierLabel, c.Field(owner, "spec.tier"))
		})), "annex-web"},
		"a shard":             {projectOf("", buggyFields...), runner.Options{Checks: checks.All(), Shard: runner.Shard{Index: 2, Count: 3}}, checktest.Paced(buggy), finding.OtherShard},
		"granted permissions": {projectOf("", "tier"), runner.Options{Checks: named("update", "rbac")}, lacking([]string{"secrets"}, stale), "lacks rules for secrets"},
		"a crash that no case brings about": {projectOf("", manyFields...), runner.Options{Checks: named("update", "panic")}, checktest.Paced(func(c *cluster, pace protocol.Pace) {
			if copies(c); !pace.NewProcess && pace.Children > 0 && c.Index == 1 {
				if crashes++; crashes%7 == 0 {
					script.Crashes(c)
				}
			}
		}), "again and again"},
		"an operator that misses edits by chance": {projectOf("", manyFields...), runner.Options{Checks: named("update")}, checktest.Scripted(func(c *cluster) {
			if misses++; c.Index == 0 || misses%5 > 2 {
				copies(c)
			}
		}), `"Flaky":[{`},
		"a lost trace": {projectOf("", "tier", "team"), runner.Options{Checks: named("update")}, troubled(stale, func(order protocol.Order, got *trace.Trace) {
			if editsTier(order) {
				lose(got)
			}
		}), `"Lost":"the worker died"`},
	} {
		t.Run(name, func(t *testing.T) {
			live, dir := record(t, test.project, test.options, test.clusters)
			if text := string(tracetest.JSON(live)); !strings.Contains(text, test.shows) {
				t.Fatalf("no %s in %s", test.shows, text)
			}
			expectSame(t, live, must(judge(t.Context(), dir)))
		})
	}
}

func TestJudgingARunThatRanOutOfBudget(t *testing.T) {
	for _, jobs := range []int{1, 15, 50} {
		r := runnerOf(runner.Options{Checks: checks.All(), Record: true}, buggyFields...)
		live := must(r.RunOnly(t.Context(), checktest.Paced(buggy), checktest.Unobserved{}, jobs))
		if live.Stopped == "" || live.Cases == 0 {
			t.Fatalf("with %d jobs, got %s", jobs, tracetest.JSON(live))
		}
		expectSame(t, live, must(judge(t.Context(), save(t, r))))
	}
}

func TestJudgingAnInterruptedRunKeepsItsSymptoms(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	r := runnerOf(runner.Options{Checks: checks.All(), Record: true}, buggyFields...)
	live := must(r.Run(ctx, interrupting(ctx, interrupt, 0), progressLines{found: func(finding.Symptom) { interrupt() }}))
	judged := must(judge(t.Context(), save(t, r)))
	if !judged.Interrupted || judged.Stopped == "" || len(live.Symptoms) == 0 {
		t.Fatalf("got %s", tracetest.JSON(judged))
	}
	for _, want := range live.Symptoms {
		if !slices.ContainsFunc(judged.Symptoms, func(s finding.Symptom) bool { return s.ID == want.ID }) {
			t.Errorf("%s is gone", want.ID)
		}
	}
}

func TestARecordingHasNoSecretAndTheSameIDs(t *testing.T) {
	const (
		password = "canary-in-the-sample"
		// A Secret gets the motto only once there is a tier. The user is a key too.
		motto, user = "canary that comes late", "canary-user"
		generated   = "canary-made-by-the-operator"
	)
	p := checktest.Setup{
		Spec:   fmt.Sprintf("password: %s, motto: %s, roles: {%s: admin, guest: none}, other: {token: operator}", password, motto, user),
		Schema: "tier: {type: string}, note: {type: string}, roles: {type: object, additionalProperties: {type: string}}",
	}.Project(t)
	p.Samples[0].Before = []json.RawMessage{tracetest.JSON(tracetest.Object("Secret given", "stringData: {key: canary-given, username: ?}", user))}
	live, dir := record(t, p, runner.Options{Checks: checks.All()}, checktest.Scripted(script.When(script.Exists, script.Stale, func(c *cluster) {
		c.PutOnce("Secret login", "data: {password: ?, made: ?}", fmt.Append(nil, c.Spec("password")), []byte(generated))
		c.PutOnce("ConfigMap c", "data: {url: ?, roles: ?}", fmt.Sprint("db://", generated, "@", c.Spec("note")), fmt.Sprint(c.Spec("roles")))
		if c.Log("logging in with canary-given"); c.Spec("tier") != nil {
			c.Sync("Secret motto", "data: {text: ?}", fmt.Append(nil, c.Spec("motto")))
		}
		if c.Spec("motto") == nil {
			c.Log("panic: no motto: " + generated)
		}
	})))

	files := append(must(filepath.Glob(filepath.Join(dir, "traces", "*"))), filepath.Join(dir, "recording.json.gz"))
	for _, file := range files {
		text := string(must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(must(os.ReadFile(file))))))))
		for _, canary := range []string{"canary", base64.StdEncoding.EncodeToString([]byte("canary")), `"token":"operator"`, `["operator"`, `,"operator"`} {
			if at := strings.Index(text, canary); at >= 0 {
				t.Fatalf("%s has %.80s", file, text[max(0, at-40):])
			}
		}
	}

	ids := func(result *finding.Result) *finding.Result {
		kept := &finding.Result{Lost: result.Lost, Tallies: result.Tallies}
		for _, s := range result.Symptoms {
			kept.Symptoms = append(kept.Symptoms, finding.Symptom{ID: s.ID, Fields: s.Fields, Cases: s.Cases})
		}
		for _, r := range result.Results {
			r.Steps, r.Reason = nil, ""
			kept.Results = append(kept.Results, r)
		}
		return kept
	}
	if len(live.Symptoms) < 4 || strings.Contains(string(tracetest.JSON(live)), "canary") {
		t.Errorf("got %s", tracetest.JSON(live))
	}
	expectSame(t, ids(live), ids(must(judge(t.Context(), dir))))
}

func TestNoTraceOfARecordingCanBeDamagedUnnoticed(t *testing.T) {
	_, dir := record(t, projectOf("", "tier"), runner.Options{Checks: named("update", "rbac")}, checktest.Paced(stale))
	for _, file := range must(filepath.Glob(filepath.Join(dir, "traces", "*"))) {
		whole := must(os.ReadFile(file))
		if err := os.WriteFile(file, whole[:len(whole)/2], 0o644); err != nil {
			t.Fatal(err)
		}
		if result, err := judge(t.Context(), dir); result != nil || !strings.HasPrefix(err.Error(), file+" is damaged") {
			t.Errorf("with half of %s, got %v", file, err)
		}
		if err := os.WriteFile(file, whole, 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func TestACheckThatAsksForMoreThanWasRecordedDoesNotPass(t *testing.T) {
	_, dir := record(t, projectOf("", "tier"), runner.Options{Checks: named("update")}, checktest.Paced(correct))
	result := must(runner.FromRecording(must(recording.Open(dir)), named("deletion")).Judge(t.Context(), checktest.Unobserved{}))
	if !strings.Contains(result.Lost, "the recording lacks a trace") || result.Tallies["deletion"].Judged > 0 {
		t.Errorf("got %s", tracetest.JSON(result))
	}

	rec := must(recording.Open(dir))
	rec.Traces = nil
	if _, err := runner.FromRecording(rec, named("update")).Judge(t.Context(), checktest.Unobserved{}); err == nil || !strings.Contains(err.Error(), recording.Advice) {
		t.Errorf("with no trace at all, got %v", err)
	}
}

// BenchmarkJudge has an operator about as large as a real one. A run with test clusters judges about 3 cases a second.
func BenchmarkJudge(b *testing.B) {
	var env []field.Object
	for i := range 30 {
		env = append(env, field.Object{"name": fmt.Sprint("SETTING_", i), "value": strings.Repeat("value ", 8)})
	}
	large := func(c *cluster, pace protocol.Pace) {
		buggy(c, pace)
		copies(c)
		for i := range 4 {
			workload := fmt.Sprint("StatefulSet part", i)
			c.Own(script.Shop, workload, "spec: {replicas: 3, template: {spec: {containers: [{name: app, image: ?, env: ?}]}}}", c.Spec("image"), env)
			c.Roll(workload)
		}
	}
	live, dir := record(b, projectOf("", slices.Concat(buggyFields, manyFields)...), runner.Options{Checks: checks.All()}, checktest.Paced(large))
	for b.Loop() {
		must(judge(b.Context(), dir))
	}
	b.ReportMetric(float64(b.N*live.Cases)/b.Elapsed().Seconds(), "cases/s")
}
