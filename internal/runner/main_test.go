package runner_test

import (
	"encoding/json"
	"flag"
	"log"
	"sync"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/diff"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/checks"
	"github.com/seatrial/seatrial/internal/checks/checktest"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/finding"
	"github.com/seatrial/seatrial/internal/plan"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/runner"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/tracetest"
)

// TestMain makes the property tests repeatable; rapid's own flags override it.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "5", "rapid.nofailfile": "true", "rapid.shrinktime": "0s"} {
		if err := flag.Set(name, value); err != nil {
			log.Fatal(err)
		}
	}
	m.Run()
}

type (
	cluster  = tracetest.Cluster
	operator = func(*cluster, protocol.Pace)
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func named(names ...string) []*check.Check { return must(checks.Named(names...)) }

// projectOf has a Store whose spec may have these strings, and a Secret beside it.
func projectOf(spec string, fields ...string) *project.Project {
	return &project.Project{Samples: []project.Sample{{
		Ref: tracetest.Shop, Object: tracetest.Store(spec), Schema: schemaOf(fields...),
		Before: []json.RawMessage{tracetest.JSON(tracetest.Object("Secret given", "stringData: {password: from-the-sample}"))},
	}}}
}

func schemaOf(fields ...string) *apiextensionsv1.JSONSchemaProps {
	type properties = map[string]apiextensionsv1.JSONSchemaProps
	spec := properties{}
	for _, name := range fields {
		spec[name] = apiextensionsv1.JSONSchemaProps{Type: "string"}
	}
	return &apiextensionsv1.JSONSchemaProps{Type: "object", Properties: properties{"spec": {Type: "object", Properties: spec}}}
}

// runnerOf tests an empty Store. The default check is update.
func runnerOf(options runner.Options, fields ...string) *runner.Runner {
	if options.Checks == nil {
		options.Checks = named("update")
	}
	return must(runner.New(projectOf("", fields...), options))
}

// only is a [runner.Options.Generate] whose plan has just these edits.
func only(edits ...plan.Edit) func(*apiextensionsv1.JSONSchemaProps, field.Object, plan.Options) (*plan.Plan, error) {
	return func(schema *apiextensionsv1.JSONSchemaProps, sample field.Object, options plan.Options) (*plan.Plan, error) {
		return &plan.Plan{Fields: must(plan.Generate(schema, sample, options)).Fields, Edits: edits}, nil
	}
}

func run(t testing.TB, r *runner.Runner, o operator) *finding.Result {
	t.Helper()
	result, err := r.Run(t.Context(), checktest.Paced(o), checktest.Unobserved{})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func unpaced(o tracetest.Operator) operator { return func(c *cluster, _ protocol.Pace) { o(c) } }

// troubled are clusters whose traces a function may spoil, one at a time.
func troubled(o operator, spoil func(protocol.Order, *trace.Trace)) checktest.Clusters {
	var mu sync.Mutex
	return func(order protocol.Order) *trace.Trace {
		mu.Lock()
		defer mu.Unlock()
		t := checktest.Paced(o)(order)
		spoil(order, t)
		return t
	}
}

const labels = "metadata: {labels: {tier: ?, team: ?}}"

func correct(c *cluster, _ protocol.Pace) {
	c.Own("Store shop", "Service web", labels, c.Spec("tier"), c.Spec("team"))
}

func stale(c *cluster, _ protocol.Pace) {
	c.PutOnce("Service web", labels, c.Spec("tier"), c.Spec("team"))
	c.PutOnce("Service admin", labels, c.Spec("tier"), c.Spec("team"))
}

func onlySymptom(t *testing.T, result *finding.Result) finding.Symptom {
	t.Helper()
	if len(result.Symptoms) != 1 || len(result.Flaky) > 0 {
		t.Fatalf("want one symptom and nothing flaky, got %s", tracetest.JSON([]any{result.Symptoms, result.Flaky, result.Tallies}))
	}
	return result.Symptoms[0]
}

// expectSame also compares what a result's JSON leaves out.
func expectSame(t interface{ Fatalf(string, ...any) }, want, got *finding.Result) {
	whole := func(result *finding.Result) (decoded field.Object) {
		var replays []finding.Replay
		for _, s := range result.Symptoms {
			replays = append(replays, s.Replay)
		}
		return field.Decode(tracetest.JSON(field.Object{"result": result, "replays": replays}))
	}
	if difference := diff.Diff(whole(want), whole(got)); difference != "" {
		t.Fatalf("the results differ:\n%.3000s", difference)
	}
}
