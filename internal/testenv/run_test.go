package testenv

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/internal/janitor"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/testenv/pool"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
	"github.com/seatrial/seatrial/internal/trace"
)

func TestMain(m *testing.M) {
	ServeIfWorker()
	if os.Getenv(operatorEnv) != "" {
		runScriptedOperator(context.Background())
		return
	}
	os.Exit(m.Run())
}

var done = scenario.Ref{APIVersion: "v1", Kind: "Secret", Name: "done"}

func startScript(name string, others ...string) scenario.Step {
	return scenario.Step{Verb: scenario.Apply, Objects: documents(append(others, "{apiVersion: v1, kind: ConfigMap, metadata: {name: "+name+"}}")...)}
}

// A recorder runs a scenario. Its first step lasts until the operator has created that many children.
type recorder func(t *testing.T, children int, steps ...scenario.Step) []trace.Step

func TestTracesOfARealCluster(t *testing.T) {
	sweeper := must(janitor.Start())
	defer sweeper.Close()
	previous := protocol.Release{
		Installation: protocol.Installation{Manifests: operatorManifests}, Container: "operator",
		Deployment: scenario.Ref{APIVersion: "apps/v1", Kind: "Deployment", Namespace: "default", Name: "operator"},
		Program:    protocol.Program{Executable: must(os.Executable())},
		Env:        map[string]string{operatorEnv: "1"},
	}
	current := previous
	previous.Installation, current.Upgrade = chartInstall, &chartUpgrade
	workers, err := pool.Start(t.Context(), sweeper, protocol.Setup{
		Resources: []schema.GroupResource{{Resource: "configmaps"}}, Current: current, Previous: &previous,
	}, 1, pool.Fallback{AllowUnisolated: true, Warn: func(note string) { t.Log(note) }}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer workers.Close()
	var fastForward bool
	var missingGroups []string
	record := func(t *testing.T, children int, steps ...scenario.Step) []trace.Step {
		t.Helper()
		canary := startScript("writes")
		result := workers.Record(t.Context(), protocol.Order{
			Scenario: steps, Canary: &canary, Pace: protocol.Pace{Quiet: 100 * time.Millisecond, Children: children, Patience: 20 * time.Second, FastForward: fastForward},
		})
		if result.Broken != "" || len(result.Steps) != len(steps) || result.Last().End != trace.Settled {
			t.Fatalf("got %+v", result)
		}
		missingGroups = result.MissingGroups
		return result.Steps
	}
	t.Run("versions name their requests, and rejections their fields", func(t *testing.T) { testWrites(t, record) })
	fastForward = true // before any script has used server-side apply
	t.Run("the first apply meets the owners of fields", func(t *testing.T) { testFirstApply(t, record) })
	fastForward = false
	t.Run("the OpenAPI documents are there when they are read", func(t *testing.T) { testOpenAPI(t, record) })
	t.Run("an upgrade goes in Helm's order", func(t *testing.T) { testUpgrade(t, record) })
	t.Run("a CRD that the operator installs has its kind", func(t *testing.T) { testOwnCRD(t, record) })
	t.Run("only RBAC's refusals are denials", func(t *testing.T) { testDenials(t, record) })
	t.Run("a wait lasts until the operator's write", func(t *testing.T) { testUntil(t, record) })
	t.Run("a name with any ending removes each object that begins so", func(t *testing.T) { testAnyEnding(t, record) })
	t.Run("what is still missing is made, and its pods follow", func(t *testing.T) { testIfMissing(t, record) })
	t.Run("the operator sees what it would on a real cluster", func(t *testing.T) {
		testWhatTheOperatorSees(t, record)
		expectLines(t, missingGroups, "route.example.com")
	})
	t.Run("cert-manager's stand-in", func(t *testing.T) { testCertManager(t, record) })
	t.Run("controllers start when they are needed", func(t *testing.T) { testRareControllers(t, record) })
	for _, fastForward = range []bool{false, true} {
		t.Run(fmt.Sprint("fast-forward ", fastForward), func(t *testing.T) {
			t.Run("the scheduler sees other pods and cordons", func(t *testing.T) { testScheduling(t, record) })
			t.Run("a pod waits for what it needs", func(t *testing.T) { testWaitingPods(t, record) })
			t.Run("claims get volumes", func(t *testing.T) { testVolumes(t, record) })
			t.Run("a rollout ends, and its budget knows", func(t *testing.T) { testRollout(t, record) })
		})
	}
}

func testWrites(t *testing.T, record recorder) {
	step := record(t, 1, startScript("writes"))[0]
	var got []string
	for _, request := range step.Requests {
		line := fmt.Sprintf("%d %s %s %s", request.ID, request.Verb, request.Kind, request.Name)
		for _, version := range step.Versions {
			if version.Request == request.ID {
				line += fmt.Sprintf(": the %s wrote %s", version.Writer, version.Ref)
			}
		}
		for _, cause := range request.Causes {
			if cause.Type == metav1.CauseTypeFieldValueRequired {
				line += ": requires " + cause.Field
			}
		}
		got = append(got, line)
	}
	expectLines(t, got,
		"1 create Secret child: the operator wrote Secret child",
		"2 patch Secret child: the operator wrote Secret child",
		"3 patch Secret child",
		"4 delete Secret child: the operator wrote Secret child",
		"5 create Service protobuf: requires spec.ports",
		"6 create Service json: requires spec.ports",
		"7 create Secret done: the operator wrote Secret done",
	)
}

func testOwnCRD(t *testing.T, record recorder) {
	var got []string
	for _, request := range record(t, 3, startScript("crd"))[0].Requests {
		got = append(got, request.Kind)
	}
	expectLines(t, slices.Compact(got), "CustomResourceDefinition", "Octopus", "Secret")
}

func testDenials(t *testing.T, record recorder) {
	step := record(t, 1, startScript("forbidden"))[0]
	var got []string
	for _, request := range step.Requests {
		if request.Code != http.StatusForbidden {
			continue
		}
		line := request.Kind + " " + request.Name
		for _, denial := range step.Denials {
			if denial.ID == request.ID {
				line += fmt.Sprintf(": may not %s %s", denial.Verb, denial.Kind)
			}
			// The rbac check takes the missing rules from this message.
			if denial.ID == request.ID && strings.Contains(denial.Error, "{APIGroups:[") {
				line += ", with rules"
			}
		}
		got = append(got, line)
	}
	expectLines(t, got,
		"Node node-1: may not get Node",
		"ServiceAccount applied: may not create ServiceAccount",
		"Role escalating: may not create Role, with rules",
		"RoleBinding escalating: may not create RoleBinding, with rules",
		"Pod no-account",
		"Role banned",
	)
}

// The operator's timer starts when the pod is ready, which the first step holds back.
func testUntil(t *testing.T, record recorder) {
	start := startScript("timer", `{apiVersion: v1, kind: Pod, metadata: {name: held}, spec: {containers: [{name: a, image: a}]}}`)
	start.Hold = scenario.Hold{What: scenario.Pods}
	wait := record(t, 0, start, scenario.Step{Verb: scenario.Wait, Until: []scenario.Ref{done}})[1]
	if !slices.ContainsFunc(wait.Versions, func(v trace.Version) bool { return v.Ref.Is(done) }) {
		t.Errorf("the step ended before the write: %+v", wait.Requests)
	}
}

func testAnyEnding(t *testing.T, record recorder) {
	var configMaps []string
	for _, name := range []string{"member-a", "member-b", "other"} {
		configMaps = append(configMaps, `{apiVersion: v1, kind: ConfigMap, metadata: {name: `+name+`}}`)
	}
	remove := scenario.Step{Verb: scenario.Tamper, Removes: []scenario.Ref{{APIVersion: "v1", Kind: "ConfigMap", Name: "member-" + scenario.AnyEnding}}}
	var got []string
	for _, version := range record(t, 1, startScript("writes", configMaps...), remove)[1].Versions {
		if version.Deleted && version.Writer == trace.User {
			got = append(got, version.Ref.Name)
		}
	}
	expectLines(t, got, "member-a", "member-b")
}

func expectLines(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}
