package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/finding"
	"github.com/seatrial/seatrial/internal/project"
)

func recordsConfig(t *testing.T, args ...string) project.Config {
	config, err := project.ReadConfig(filepath.Join(examples, "records"))
	must(t, err)
	config.Operator, config.Args = built(t, config.Operator), args
	return config
}

func TestAnInvariantOrAnObserverShowsItsPlantedBug(t *testing.T) {
	t.Parallel()
	for _, bug := range []struct{ name, check, says string }{
		{"drops-last-peer", "invariant", `The invariant "every peer is listed" does not hold`},
		{"lists-other-name", "invariant", "field spec.comment"},
		{"ttl-on-create", "update", "field spec.ttl"},
		{"leaves-record", "deletion", "mail.default.example.com"},
		{"no-namespace", "isolation", "mail.example.com"},
		{"trusts-status", "stale", "twice"},
		{"reports-first", "restart", "After a crash or a fail"},
	} {
		t.Run(bug.name, func(t *testing.T) {
			t.Parallel()
			args := []string{"run", "--fail-on", "warning", "--workers", "2"}
			if !full {
				args = append(args, "--checks", bug.check, "--no-search")
			}
			run := seatrial(t, projectDir(t, recordsConfig(t, "--bug="+bug.name)), args...).expect(exitFindings, bug.says)
			findings := run.report().Findings
			if len(findings) != 1 || findings[0].Check != bug.check {
				t.Fatalf("want one finding of %s:\n%s", bug.check, run.output.String())
			}
			if full {
				replayTenTimes(t, run, findings[0].ID)
			}
		})
	}
}

func TestTheCorrectBuildWithAnOutsideServiceHasNoFinding(t *testing.T) {
	t.Parallel()
	r := seatrial(t, projectDir(t, recordsConfig(t)), searchOnlyInFull("run", "--fail-on", "warning", "--workers", "2")...).expect(exitPassed, `"every peer is listed" applied`).report()
	for _, c := range r.Checks {
		if c.Judged == 0 && slices.Contains([]string{"invariant", "scenario", "update", "deletion", "isolation", "stale", "restart"}, c.Name) {
			t.Errorf("the check %s judged nothing: %v", c.Name, c.NotApplicable)
		}
	}
	// Only the observer sees that.
	if got := coverageOf(r, "spec.ttl"); got.Outcome != finding.Effect {
		t.Errorf("spec.ttl is %+v", got)
	}
}

func TestWhatAnOperatorSetsUpOutsideAsItStartsIsThereInEachCase(t *testing.T) {
	t.Parallel()
	const start = `import os, sys, urllib.request
urllib.request.urlopen("https://dns.example.com/records", b'{"name": "zone"}')
os.execv(sys.argv[1], sys.argv[1:])`
	config := recordsConfig(t)
	config.Command, config.Files, config.Operator = []string{"python3", "-c", start, config.Operator}, []string{config.Operator}, t.TempDir()
	config.Invariants[0].Rule = "observed.records.exists(r, r.name == 'zone')"
	run := seatrial(t, projectDir(t, config), "run", "--checks", "update,invariant", "--focus", "spec.ttl", "--workers", "1")
	run.expect(exitPassed, "invariant 1 case judged") // a violation would be one more, though a new process mends it
}

func TestAFindingThatIsMovedIsARegressionTest(t *testing.T) {
	t.Parallel()
	config := recordsConfig(t, "--bug=ttl-on-create")
	dir := projectDir(t, config)
	id := seatrial(t, dir, "run", "--checks", "update", "--focus", "spec.ttl", "--workers", "2").expect(exitFindings).report().Findings[0].ID
	config.Scenarios = []string{t.TempDir()}
	must(t, os.Rename(finding.FilePath(filepath.Join(dir, "seatrial-out"), id), filepath.Join(config.Scenarios[0], "ttl.yaml")))
	writeConfig(t, dir, config)
	seatrial(t, dir, "run", "--checks", "scenario", "--workers", "2").expect(exitFindings, "The scenario ttl.yaml fails")
	config.Args = nil
	writeConfig(t, dir, config)
	seatrial(t, dir, "run", "--checks", "scenario", "--workers", "2").expect(exitPassed)
}

func TestWhatIsWrongOutsideGivesNoPass(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		change func(*project.Config)
		says   string
	}{
		"no service": {func(c *project.Config) { c.Services, c.Observers, c.Invariants = nil, nil, nil }, `services: - hosts: ["dns.example.com`},
		"a service that does not start": {
			func(c *project.Config) { c.Services[0].Command = []string{"sh", "-c", "echo no licence; exit 3"} }, "the service for dns.example.com has ended (exit status 3)",
		},
		"an observer that goes wrong later": {func(c *project.Config) {
			c.Observers[0].Command = []string{"sh", "-c", `tr -d '{' < "$TMPDIR/records.json"`}
		}, "the observer records prints no JSON"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			config := recordsConfig(t)
			test.change(&config)
			seatrial(t, projectDir(t, config), "run", "--checks", "update", "--focus", "spec.ttl", "--workers", "1").expect(exitCouldNotTest, test.says)
		})
	}
}

func TestASuiteRunsAgainstTheOperatorAndItsServices(t *testing.T) {
	t.Parallel()
	cluster := seatrial(t, t.TempDir(), "cluster", "--project", projectDir(t, recordsConfig(t)))
	client := cluster.connect()
	defer cluster.interrupt()
	const groups = "/apis/records.example.org/v1/namespaces/default/peergroups"
	group := `{"apiVersion": "records.example.org/v1", "kind": "PeerGroup", "metadata": {"name": "web"}, "spec": {"peers": ["east"]}}`
	rest := client.Discovery().RESTClient()
	must(t, rest.Post().AbsPath(groups).Body([]byte(group)).Do(t.Context()).Error())
	eventually(t, func() bool {
		stored, _ := rest.Get().AbsPath(groups, "web").DoRaw(t.Context())
		return strings.Contains(string(stored), `"recordID":1`)
	})
}
