package main

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/finding"
	"github.com/seatrial/seatrial/internal/project"
)

// Each bug of examples/flawed, and the one finding that it must give.
var planted = []struct {
	args, check, field string
	severity           check.Severity
	// focus keeps a finding that names no field from needing a whole plan.
	focus string
	// object is the kind and path of one of the finding's objects, and says a part of its texts.
	object, says string
	// also is another check that the same cause trips.
	also string
	// symptoms is how many it has at least, if several.
	symptoms int
	// search is set if it may take the search to show it. The correct build always meets that.
	search bool
}{
	{args: "--bug=stale-annotations", check: "update", field: "spec.service.annotations", object: "Service metadata.annotations"},
	{args: "--bug=sticky-annotations", check: "update", field: "spec.service.annotations", object: "Service metadata."}, // its labels stick too
	{args: "--bug=stale-welcome", check: "update", field: "spec.welcome", object: `ConfigMap binaryData["page.json"] > page.text`, also: "drift"},
	{args: "--bug=backup-left", check: "update", field: "spec.backup.enabled", object: "CronJob ", says: "stays behind"},
	{args: "--bug=silent-resize", check: "update", field: "spec.storageSize", object: "StatefulSet spec.volumeClaimTemplates", says: "CEL"},
	{args: "--bug=labels-in-selector", check: "update", field: "metadata.labels", object: "StatefulSet spec.selector", says: "rejects"},
	{args: "--bug=late-labels", check: "update", field: "metadata.labels", severity: check.Warning, object: "Service metadata.labels"},
	{args: "--bug=merges-template", check: "update", focus: "spec.tolerations,spec.terminationGracePeriodSeconds,spec.automountServiceAccountToken", object: "StatefulSet spec.template.spec.", says: "merges the pod template", symptoms: 3},
	{args: "--bug=never-prunes", check: "update", focus: "spec.backup.enabled,spec.logLevel", says: "never prunes", symptoms: 2},
	{args: "--bug=stale-mount", check: "update", field: "spec.logLevel", severity: check.Warning, object: "StatefulSet spec.template", says: "not replaced"},
	{args: "--bug=backup-once", check: "update", field: "spec.backup.enabled", object: "CronJob ", says: `After "off and on again"`, also: "drift", search: true},
	{args: "--bug=marks-latest-done", check: "update", field: "spec.image", severity: check.Warning, says: "in the middle of a reconcile"},

	{args: "--bug=nil-service", check: "panic", field: "spec.service", says: "crashes in main.(*reconciler).service: runtime error: invalid memory"},
	{args: "--bug=nil-backup-on-delete", check: "panic", field: "spec.backup", says: "panics in main.(*reconciler).finalize, when the resource is deleted"},
	{args: "--bug=hang", check: "panic", field: "spec.logLevel", says: "The operator hangs"},
	{args: "--bug=untagged-image", check: "panic", field: "spec.image", says: "panics in main.(*reconciler).servers: runtime error: index out of range", search: true},
	{args: "--bug=external-labels", check: "panic", says: "field spec.podLabels, spec.service.external source", search: true},

	{args: "--bug=absent-seconds-zero", check: "value", field: "spec.tolerations", object: "StatefulSet spec.template.spec.tolerations", says: "explicit zero"},
	{args: "--bug=zero-grace-dropped", check: "value", field: "spec.terminationGracePeriodSeconds", object: "StatefulSet spec.template.spec.terminationGracePeriodSeconds"},
	{args: "--bug=false-dropped", check: "value", field: "spec.automountServiceAccountToken", object: "StatefulSet spec.template.spec.automountServiceAccountToken"},
	{args: "--bug=false-defaulted", check: "value", field: "spec.compress", object: "Depot spec.compress"},
	{args: "--bug=truncated-retention", check: "value", field: "spec.retentionBytes", object: `ConfigMap data["depot.yaml"] > store.retention`},
	{args: "--bug=first-toleration-only", check: "value", field: "spec.tolerations", says: "lost from a longer list"},
	{args: "--bug=made-up-backup", check: "value", field: "spec.backup", says: "spec.schedule: Required value"},
	{args: "--bug=pod-labels-lost", check: "value", field: "spec.podLabels", severity: check.Warning, says: "though tolerations beside it does", search: true},

	{args: "--bug=stale-agent", check: "ready", object: "DaemonSet status.observedGeneration"},
	{args: "--bug=stale-agent --agent-kind=Deployment", check: "ready", object: "Deployment status.observedGeneration"},
	{args: "--bug=stale-agent --agent-kind=ReplicaSet", check: "ready", object: "ReplicaSet status.observedGeneration"},
	{args: "--bug=stale-servers", check: "ready", object: "StatefulSet status.observedGeneration"},
	{args: "--bug=ready-without-pods", check: "ready", object: "Depot status.conditions[type=Ready]", says: "not one pod"},

	{args: "--bug=stranded-service", check: "upgrade", object: "Service metadata.labels", says: "kubectl label service north app.kubernetes.io/managed-by=flawed --namespace default"},
	{args: "--bug=changed-selector", check: "upgrade", object: "StatefulSet spec.selector", says: "rejects"},
	{args: "--bug=upgrade-restarts", check: "upgrade", severity: check.Warning, object: "StatefulSet spec.template.metadata.annotations"},

	{args: "--bug=selector-drift", check: "drift", object: "Service spec.selector", says: "never undone"},
	{args: "--bug=backup-drift", check: "drift", object: "CronJob spec.schedule", says: "field spec.backup.enabled", search: true},
	{args: "--bug=welcome-once", check: "drift", object: "ConfigMap ", says: "never comes back", also: "restart"},
	{args: "--bug=wiped-annotations", check: "foreign", object: "Service metadata.annotations"},
	{args: "--bug=clock-in-template", check: "churn", object: "StatefulSet spec.template.metadata.annotations", says: "replaces its pods", also: "upgrade"},
	{args: "--bug=map-order", check: "churn", object: "StatefulSet spec.template.metadata.annotations", says: "spec.service.annotations"},
	{args: "--bug=idle-writes", check: "churn", severity: check.Warning, object: "ConfigMap ", says: "2 in each reconcile"},
	{args: "--bug=finalizer-needs-servers", check: "deletion", object: "Depot metadata.finalizers", says: "the finalizer flawed.example.com/last-backup stays"},
	{args: "--bug=remakes-children", check: "deletion", severity: check.Warning, object: "ConfigMap ", says: "in the foreground"},
	{args: "--bug=rolls-on-change", check: "restart", focus: "spec.welcome", object: "StatefulSet spec.template.metadata.annotations"},
	{args: "--bug=prunes-in-pairs", check: "restart", focus: "spec.backup.enabled", object: "ConfigMap ", says: "after its delete of cronjobs"},
	{args: "--bug=resizes-once", check: "restart", focus: "spec.storageSize", object: "PersistentVolumeClaim spec.resources", says: "after its delete of statefulsets"},
	{args: "--bug=waits-for-rollout", check: "rollback", object: "StatefulSet spec.template.spec.containers", says: "never applied"},
	{args: "--bug=ordered-pods", check: "rollback", severity: check.Warning, object: "Pod status.phase", says: "Kubernetes' own StatefulSet"},
	{args: "--bug=unlisted-kind", check: "rbac", field: "spec.welcome", says: "- apiGroups: - policy resources: - poddisruptionbudgets verbs: - list - watch"},
	{args: "--bug=retires-namesakes", check: "isolation", object: "Service metadata.labels", says: "in the namespace elsewhere"},
	{args: "--bug=any-name", check: "isolation", says: "253 characters"},
	{args: "--bug=unnamed-port", check: "wiring", severity: check.Warning, object: "Service spec.ports[name=depot].targetPort", search: true},

	{args: "--bug=counts-in-cache", check: "stale", focus: "spec.welcome", object: "CronJob ", says: "makes one CronJob twice"},
	{args: "--bug=applies-password", check: "stale", focus: "spec.welcome", object: "Secret data", says: "generates a Secret's data again"},
	{args: "--bug=patches-phase", check: "stale", focus: "spec.welcome", severity: check.Warning, object: "Depot status.phase", says: "older status"},
	{args: "--bug=remembers-name", check: "stale", focus: "spec.welcome", severity: check.Warning, object: "Secret ", says: "sees only the end"},
	{args: "--bug=believes-old-list", check: "stale", focus: "spec.backup.enabled", severity: check.Warning, object: "CronJob ", says: "several API servers"},

	{args: "--bug=stays-ready", check: "disruption", focus: "spec.welcome", object: "Depot status.conditions[type=Ready]", says: "not one pod"},
	{args: "--bug=keeps-address", check: "disruption", focus: "spec.welcome", object: "Service metadata.annotations", says: "old address"},
	{args: "--bug=counts-failed-pod", check: "disruption", focus: "spec.welcome", object: "Pod status.phase", says: "stays as Failed"},
	{args: "--bug=exits-on-watch-error", check: "disruption", focus: "spec.welcome", says: "the operator crashes"},

	{args: "--bug=gives-up-on-login", check: "reference", focus: "spec.loginSecret", object: "StatefulSet spec.template.metadata.annotations", says: "comes after the resource"},
	{args: "--bug=reads-login-once", check: "reference", focus: "spec.loginSecret", severity: check.Warning, object: "StatefulSet spec.template.metadata.annotations", says: "never arrive"},
	{args: "--bug=unwatched-login", check: "reference", focus: "spec.loginSecret", severity: check.Warning, object: "StatefulSet spec.template.metadata.annotations", says: "only once something else"},
}

func TestPlantedBugGivesItsFindingAndNoOther(t *testing.T) {
	t.Parallel()
	for _, bug := range planted {
		t.Run(strings.ReplaceAll(strings.TrimPrefix(bug.args, "--bug="), " --agent-kind=", "-"), func(t *testing.T) {
			t.Parallel()
			args := []string{"run", "--fail-on", "warning", "--workers", "2"}
			if !full {
				args = append(args, "--checks", bug.check)
				if focus := cmp.Or(bug.field, bug.focus); focus != "" {
					args = append(args, "--focus", focus, "--workers", "1") // a second would cost a sixth more
				}
			}
			if !bug.search {
				args = append(args, "--no-search")
			}
			config := flawedConfig(t, strings.Fields(bug.args)...)
			if bug.check != "upgrade" { // it is no new bug
				config.Previous.Args = append(strings.Fields(bug.args), "--previous")
			}
			run := seatrial(t, projectDir(t, config), args...).expect(exitFindings, bug.says)
			findings := run.report().Findings
			if len(findings) != 1 {
				t.Fatalf("%d findings, want 1:\n%s", len(findings), run.output.String())
			}
			f := findings[0]
			if f.Check != bug.check || len(f.Symptoms) < bug.symptoms || (f.Severity == check.Warning) != (bug.severity == check.Warning) ||
				full && bug.also != "" && !slices.Contains(f.AlsoBreaks, bug.also) ||
				bug.field != "" && bug.check != "rbac" && !slices.ContainsFunc(f.Fields, func(name string) bool { return strings.HasPrefix(name, bug.field) }) ||
				bug.object != "" && !slices.ContainsFunc(f.Objects, func(o finding.Object) bool { return strings.HasPrefix(o.Kind+" "+o.Path, bug.object) }) {
				t.Errorf("want %+v, got:\n%s", bug, run.output.String())
			}
			if _, err := finding.ReadFile(finding.FilePath(filepath.Join(run.Dir, "seatrial-out"), f.ID)); err != nil {
				t.Error(err)
			}
			if full {
				replayTenTimes(t, run, f.ID)
			}
		})
	}
}

func replayTenTimes(t *testing.T, run *command, id string) {
	t.Helper()
	file := finding.FilePath(filepath.Join(run.Dir, "seatrial-out"), id)
	seatrial(t, t.TempDir(), "replay", file, "--times", "10", "--workers", "2").expect(exitFindings, id+" showed in 10 of 10")
}

func TestCorrectOperatorHasNoFinding(t *testing.T) {
	seeds := []string{"1"}
	if full {
		seeds = []string{"1", "2", "3"}
	} else {
		t.Parallel()
	}
	for _, seed := range seeds {
		t.Run("seed "+seed, func(t *testing.T) {
			if full {
				keepCoresBusy(t)
			} else {
				t.Parallel()
			}
			r := seatrial(t, projectDir(t, flawedConfig(t)), searchOnlyInFull("run", "--fail-on", "warning", "--seed", seed)...).expect(exitPassed).report()
			for _, c := range r.Checks {
				if c.Judged == 0 && !needsOwnRules(c.Name) {
					t.Errorf("the check %s judged nothing: %v", c.Name, c.NotApplicable)
				}
			}
			exceptions := map[string]finding.Reach{"metadata.annotations": finding.NoEffect, "spec.storageSize": finding.Refused}
			for _, c := range r.Coverage {
				if want := cmp.Or(exceptions[c.Field], finding.Effect); c.Outcome != want {
					t.Errorf("%s is %q (%s), want %q", c.Field, c.Outcome, c.Reason, want)
				}
			}
		})
	}
}

func searchOnlyInFull(args ...string) []string {
	if full {
		return args
	}
	return append(args, "--no-search")
}

// needsOwnRules reports whether only examples/records or examples/kv gives a check something to judge.
func needsOwnRules(check string) bool {
	return check == "invariant" || check == "scenario" || check == "data"
}

func TestWhatIsDoneOnPurposeIsNoFinding(t *testing.T) {
	t.Parallel()
	args := []string{"run", filepath.Join(examples, "quirky"), "--fail-on", "warning", "--workers", "2"}
	if !full {
		args = append(args, "--checks", "update,foreign", "--no-search")
	}
	r := seatrial(t, t.TempDir(), args...).expect(exitPassed).report()
	// A field that was not tried would be silent too.
	for field, reason := range map[string]string{
		"spec.capacity": "its description", "spec.stock": "its description", "spec.storageClassName": "ClassKept",
		"spec.restartTomorrow": "", "spec.tills.replicas": "", "spec.runners.replicas": "", "metadata.annotations": "",
	} {
		want := finding.Effect
		if reason != "" {
			want = finding.Refused
		}
		if got := coverageOf(r, field); got.Outcome != want || !strings.Contains(got.Reason, reason) {
			t.Errorf("%s is %q (%s), want %q (%s)", field, got.Outcome, got.Reason, want, reason)
		}
	}
}

func TestAResizeThatWaitsForTheApplicationIsNoFinding(t *testing.T) {
	t.Parallel()
	config := quirkyConfig(t, "--only=ledger")
	r := seatrial(t, projectDir(t, config), "run", "--checks", "update", "--focus", "spec.ledger,metadata.labels", "--fail-on", "warning", "--workers", "3").
		expect(exitCouldNotTest, "no field of the spec was judged").report()
	if got := coverageOf(r, "spec.ledger"); got.Outcome != finding.Inconclusive || len(r.Findings) > 0 || !strings.Contains(got.Reason, "corner.default.svc") {
		t.Errorf("spec.ledger is %+v", got)
	}
	if got := coverageOf(r, "metadata.labels"); got.Outcome != finding.Effect || r.Summary.Refused > 0 {
		t.Errorf("metadata.labels is %+v, and %d cases count as refused", got, r.Summary.Refused)
	}
}

func TestAStrategyThatWaitsForADeletionIsNoFinding(t *testing.T) {
	t.Parallel()
	r := seatrial(t, projectDir(t, quirkyConfig(t, "--only=courier")), "run", "--checks", "update", "--focus", "spec.route,spec.size", "--fail-on", "warning").
		expect(exitPassed).report()
	if len(r.Waived) == 0 || slices.ContainsFunc(r.Waived, func(w finding.Waived) bool { return w.Waiver != "policy" || w.Field != "spec.route" }) {
		t.Errorf("waived %+v, want only spec.route, by policy", r.Waived)
	}
	if got := coverageOf(r, "spec.size"); got.Outcome != finding.NoEffect {
		t.Errorf("nothing reads spec.size, and it is %+v", got)
	}
}

func TestARolloutInTurnAndAListThatFillsInAreNoFindings(t *testing.T) {
	t.Parallel()
	r := seatrial(t, projectDir(t, quirkyConfig(t, "--only=shifts")), "run", "--checks", "update", "--focus", "spec.site,spec.size", "--fail-on", "warning", "--workers", "2").
		expect(exitPassed).report()
	if !slices.ContainsFunc(r.Waived, func(w finding.Waived) bool {
		return w.Field == "spec.site" && strings.Contains(w.Evidence, "cannot run")
	}) {
		t.Errorf("waived %+v, want spec.site, whose pods cannot run", r.Waived)
	}
	if got := coverageOf(r, "spec.size"); got.Outcome != finding.NoEffect && got.Outcome != finding.Effect {
		t.Errorf("spec.size was not judged: %+v", got)
	}
}

func TestAListOfMembersThatGrowsOneByOneIsNoFinding(t *testing.T) {
	t.Parallel()
	r := seatrial(t, projectDir(t, quirkyConfig(t, "--only=crew")), "run", "--checks", "update", "--focus", "spec.size", "--fail-on", "warning", "--workers", "2", "--no-search").
		expect(exitPassed).report()
	if got := coverageOf(r, "spec.size"); got.Outcome != finding.Effect {
		t.Errorf("spec.size was not judged: %+v", got)
	}
}

func TestAChildThatWaitsForPodsThatCannotRunIsNoFinding(t *testing.T) {
	t.Parallel()
	seatrial(t, projectDir(t, quirkyConfig(t, "--only=convoy")), "run", "--checks", "update", "--focus", "spec.site,spec.size", "--fail-on", "warning", "--workers", "2", "--no-search", "--min-coverage", "0").
		expect(exitPassed, "from before the edit")
}

func TestAWarningAfterTenTriesIsARefusal(t *testing.T) {
	t.Parallel()
	r := seatrial(t, projectDir(t, quirkyConfig(t, "--only=sign")), "run", "--checks", "isolation", "--fail-on", "warning", "--workers", "2").expect(exitPassed).report()
	if !slices.ContainsFunc(r.Waived, func(w finding.Waived) bool { return w.Waiver == "refused" && strings.Contains(w.Evidence, "GaveUp") }) {
		t.Errorf("waived %+v, want the long name", r.Waived)
	}
}

func TestAWarningThatTheSampleGetsForHavingTheFieldIsARefusal(t *testing.T) {
	t.Parallel()
	config := quirkyConfig(t)
	config.Samples = []string{writeFile(t, filepath.Join(t.TempDir(), "classy.yaml"),
		"{apiVersion: quirky.example.com/v1, kind: Kiosk, metadata: {name: corner}, spec: {size: 2, storageClassName: standard}}")}
	r := seatrial(t, projectDir(t, config), "run", "--checks", "update", "--focus", "spec.size,spec.storageClassName", "--fail-on", "warning", "--workers", "2", "--no-search", "--min-coverage", "0").
		expect(exitPassed).report()
	if got := coverageOf(r, "spec.storageClassName"); got.Outcome != finding.Refused || !strings.Contains(got.Reason, "ClassKept") {
		t.Errorf("spec.storageClassName is %+v", got)
	}
}

func TestASetUpInStagesIsNoProofThatEditsGetPastADial(t *testing.T) {
	t.Parallel()
	r := seatrial(t, projectDir(t, quirkyConfig(t, "--only=opening")), "run", "--checks", "update", "--focus", "spec.route", "--fail-on", "warning", "--workers", "2").
		expect(exitCouldNotTest).report()
	if got := coverageOf(r, "spec.route"); got.Outcome != finding.Inconclusive || len(r.Findings) > 0 || !strings.Contains(got.Reason, "corner.default.svc") {
		t.Errorf("spec.route is %+v, with the findings %+v", got, r.Findings)
	}
}

func TestAWorkloadThatIsHeldBackUntilTheApplicationSpeaksIsNoFinding(t *testing.T) {
	t.Parallel()
	r := seatrial(t, projectDir(t, quirkyConfig(t, "--only=stocktake")), "run", "--checks", "update", "--focus", "spec.route", "--fail-on", "warning", "--workers", "2").
		expect(exitCouldNotTest).report()
	if got := coverageOf(r, "spec.route"); got.Outcome != finding.Inconclusive || len(r.Findings) > 0 || !strings.Contains(got.Reason, "holds back") {
		t.Errorf("spec.route is %+v, with the findings %+v", got, r.Findings)
	}
}

func TestAnOperatorThatTakesUpEachEventLateIsTested(t *testing.T) {
	t.Parallel()
	r := seatrial(t, projectDir(t, quirkyConfig(t, "--only=sleeper")), "run", "--checks", "update", "--focus", "spec.route", "--no-search", "--fail-on", "warning").
		expect(exitPassed).report()
	if got := coverageOf(r, "spec.route"); got.Outcome != finding.Effect {
		t.Errorf("spec.route is %+v", got)
	}
}

func TestAnObjectOfTheUserThatGoesWithTheResourceIsCreatedAgainToo(t *testing.T) {
	t.Parallel()
	config := quirkyConfig(t, "--only=branch")
	config.Samples = append(config.Samples, writeFile(t, filepath.Join(t.TempDir(), "lease.yaml"), "{apiVersion: v1, kind: ConfigMap, metadata: {name: lease}}"))
	seatrial(t, projectDir(t, config), "run", "--checks", "deletion", "--fail-on", "warning", "--workers", "2").expect(exitPassed)
}

func TestARepairOnATimerIsNoFinding(t *testing.T) {
	t.Parallel()
	config := flawedConfig(t, "--watch-services=false", "--look-again=8s")
	r := seatrial(t, projectDir(t, config), searchOnlyInFull("run", "--checks", "drift", "--fail-on", "warning", "--workers", "4")...).expect(exitPassed).report()
	if !slices.ContainsFunc(r.Waived, func(w finding.Waived) bool { return w.Waiver == "timer" }) {
		t.Errorf("waived %+v, want the timer", r.Waived)
	}
}

func quirkyConfig(t *testing.T, args ...string) project.Config {
	dir := filepath.Join(examples, "quirky")
	return project.Config{
		Version:       1,
		ReleaseConfig: project.ReleaseConfig{Install: []string{filepath.Join(dir, "deploy")}, Operator: built(t, dir), Args: args},
		Samples:       []string{filepath.Join(dir, "sample.yaml")},
	}
}

func keepCoresBusy(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	t.Cleanup(stop)
	for range runtime.NumCPU() {
		// It ends with this process, should that be killed.
		spinner := exec.CommandContext(ctx, "sh", "-c", `while kill -0 "$PPID"; do :; done`)
		if err := spinner.Start(); err != nil {
			t.Fatal(err)
		}
		go func() { _ = spinner.Wait() }()
	}
}

func TestTimedRequeuesAreOutlasted(t *testing.T) {
	t.Parallel()
	config := flawedConfig(t, "--bug=stale-welcome", "--warm-up-interval=1500ms")
	seatrial(t, projectDir(t, config), "run", "--checks", "update", "--focus", "spec.welcome", "--workers", "2").expect(exitFindings, "ConfigMap north-welcome")
}

func TestASleepInsideAReconcileIsNoHang(t *testing.T) {
	t.Parallel()
	args := []string{"run", "--checks", "panic", "--focus", "spec.logLevel,spec.compress", "--fail-on", "warning", "--workers", "2", "--min-coverage", "0"}
	seatrial(t, projectDir(t, flawedConfig(t, "--sleep=15s")), args...).expect(exitPassed, "Flaky", "The operator hangs")
}

func TestAnEditThatArrivesWithTheNextTryIsNotLate(t *testing.T) {
	t.Parallel()
	config := flawedConfig(t, "--bug=late-labels", "--look-again=6s")
	seatrial(t, projectDir(t, config), "run", "--checks", "update", "--focus", "metadata.labels", "--fail-on", "warning", "--workers", "3").expect(exitPassed)
}

func TestReplayTellsAFixedBugFromOneThatIsThere(t *testing.T) {
	t.Parallel()
	dir := projectDir(t, flawedConfig(t, "--bug=stale-annotations"))
	found := seatrial(t, dir, "run", "--checks", "update", "--focus", "spec.service.annotations", "--workers", "2").
		expect(exitFindings, "seatrial replay seatrial-out/findings/update-").report().Findings[0]
	if len(found.Steps) != 2 || strings.Contains(found.Steps[1], ",") {
		t.Errorf("the steps are not shrunk to one change: %q", found.Steps)
	}
	file := finding.FilePath(filepath.Join(dir, "seatrial-out"), found.ID)
	seatrial(t, t.TempDir(), "replay", file, "--times", "2", "--workers", "2").expect(exitFindings, found.ID+" showed in 2 of 2", "Service north")

	lookAround(t, file)

	saved, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	writeFile(t, file, strings.Replace(string(saved), "--bug=stale-annotations", "--bug=", 1))
	seatrial(t, dir, "replay", file).expect(exitPassed, "is fixed")
}

func TestAnOperatorThatSeatrialBuildsShowsItsCode(t *testing.T) {
	t.Parallel()
	config := flawedConfig(t, "--bug=stale-welcome")
	config.Operator, config.Previous = filepath.Join(examples, "flawed"), nil
	run := seatrial(t, projectDir(t, config), "run", "--checks", "update", "--focus", "spec.welcome", "--workers", "2").
		expect(exitFindings, "in (*reconciler).createOnce, ran for the create and not for the edit", "Never called:")
	code := run.report().Code
	i := slices.IndexFunc(code, func(file finding.CodeFile) bool { return strings.HasSuffix(file.Path, "webhooks.go") })
	if i < 0 || !code[i].Reached.IsEmpty() || len(code[i].NeverCalled) == 0 {
		t.Errorf("it serves no webhook, and its code is %+v", code)
	}
	for name, want := range map[string]string{"report.sarif": `flawed/apply.go"`, "report.html": "func (r *reconciler) createOnce("} {
		if !strings.Contains(read(t, filepath.Join(run.Dir, "seatrial-out", name)), want) {
			t.Errorf("%s lacks %s", name, want)
		}
	}
}

func TestKitOperatorsHaveNoFinding(t *testing.T) {
	t.Parallel()
	for name, field := range map[string]string{"zookeeper": "spec.config.tickTime", "tenant": "spec.image", "flagdproxy": "spec.logFormat"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			args := []string{"run", filepath.Join(examples, name), "--fail-on", "warning"}
			if !full {
				args = append(args, "--workers", "2", "--focus", field, "--checks", "update,ready,upgrade,churn")
			}
			for _, c := range seatrial(t, t.TempDir(), args...).expect(exitPassed).report().Checks {
				// The tenant names a Secret, and the zookeeper has something for every other check.
				mustApply := map[bool]string{true: "tenant", false: "zookeeper"}[c.Name == "reference"] == name && !needsOwnRules(c.Name)
				if full && c.Judged == 0 && (mustApply || len(c.NotApplicable) == 0) {
					t.Errorf("the check %s judged nothing: %v", c.Name, c.NotApplicable)
				}
			}
		})
	}
}
