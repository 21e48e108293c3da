package compare

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"testing"

	"pgregory.net/rapid"

	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/tracetest"
)

var object = tracetest.Object

func stateAfter(operator func(*tracetest.Cluster)) State {
	return StateOf(tracetest.Run(scenario.Scenario{{}}, operator))
}

// made is the state of an operator that wrote these objects, in this order.
func made(objects ...field.Object) State {
	return stateAfter(func(w *tracetest.Cluster) {
		for _, o := range objects {
			w.Write(trace.Operator, o)
		}
	})
}

func only(state State) *Child { return state[state.Keys()[0]] }

func zipped(t *testing.T, text string) []byte {
	t.Helper()
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	if _, err := w.Write([]byte(text)); err != nil {
		t.Fatal(err)
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return packed.Bytes()
}

func TestLeaves(t *testing.T) {
	file := func(content any) field.Object { return object("ConfigMap c", "data: {f: ?}", content) }
	for _, test := range []struct {
		object field.Object
		path   string
		want   any
	}{
		{object("Service s", "spec: {ports: [{name: web, port: 80}]}"), "spec.ports[port=80].name", "web"},
		{object("Service s", "metadata: {labels: {a.b/c: d}}"), `metadata.labels["a.b/c"]`, "d"},
		{object("Service s", "status: {phase: up}"), "status.phase", nil},
		{object("Service s", ""), "metadata.generation", nil},
		{object("Service s", "metadata: {annotations: {seatrial-trigger: x}}"), "metadata.annotations.seatrial-trigger", nil},
		{object("Pod p", "spec: {containers: [{name: a, args: [--level=2]}]}"), "spec.containers[name=a].args[--level]", "2"},
		{object("PersistentVolumeClaim p", "spec: {resources: {requests: {storage: 1024Mi}}}"), "spec.resources.requests.storage", "1Gi"},
		{object("Secret s", "data: {f: ?}", []byte("pw")), "data.f", "pw"},
		{file("abcd"), "data.f", "abcd"},
		{file(`{"a": {"b": 1}}`), "data.f > a.b", int64(1)},
		{file("a:\n  b: true\n"), "data.f > a.b", true},
		{file("tickTime=2000\nexport PORT=80\n"), "data.f > [PORT]", "80"},
		{file(base64.StdEncoding.EncodeToString([]byte(`{"level": "debug"}`))), "data.f > level", "debug"},
		{file(zipped(t, "a: 1\nb: 2\n")), "data.f > b", int64(2)},
		{file("3f2b8c1e-5d4a-4b6f-9a70-1c2d3e4f5a61 at 2031-04-17T08:30:00Z on 240.0.1.7"), "data.f", "<uid> at <time> on <address>"},
	} {
		if leaves := only(made(test.object)).Leaves(); leaves[test.path].Value != test.want {
			t.Errorf("%s: want %v, in %v", test.path, test.want, leaves)
		}
	}
}

func TestOptionalAndAreaComeFromKubernetesTypes(t *testing.T) {
	leaves := only(made(object("Deployment d", "spec: {replicas: 0, minReadySeconds: 0, template: {spec: {containers: [{name: a, env: [{name: A, value: b}]}]}}}"))).Leaves()
	if !leaves["spec.replicas"].Optional || leaves["spec.minReadySeconds"].Optional {
		t.Errorf("only replicas is a pointer: %+v", leaves)
	}
	if got := leaves["spec.template.spec.containers[name=a].env[name=A].value"].Area; got != "spec.template.spec.containers.env" {
		t.Errorf("the area of a variable is %q", got)
	}
}

func TestStateHasOnlyWhatTheOperatorMadeAndLeft(t *testing.T) {
	state := stateAfter(func(w *tracetest.Cluster) {
		w.Put("Secret token-x7k2p", "metadata: {generateName: token-}")
		w.Put("Service deleted", "")
		w.Remove("Service deleted")
		w.Put("Service terminating", `metadata: {deletionTimestamp: "2031-04-17T08:30:00Z"}`)
		w.Put("Event e", "")
		w.Put("ConfigMap leader-lock", "metadata: {ownerReferences: [{kind: Pod, name: operator}]}")
		w.Write("deployment-controller", object("ReplicaSet r", ""))
	})
	if len(state) != 1 || state[Key{Kind: "Secret", Name: "token-*"}] == nil {
		t.Errorf("got %v, want only the Secret token-*", state.Keys())
	}
}

func TestAChildThatCopiesATriggerKeepsItsName(t *testing.T) {
	state := stateAfter(func(w *tracetest.Cluster) {
		w.Put("Service web", "metadata: {generateName: ?}", scenario.TriggerMark+"-1")
	})
	if state[Key{Kind: "Service", Name: "web"}] == nil {
		t.Errorf("got %v", state.Keys())
	}
}

func anyValue(depth int) *rapid.Generator[any] {
	kinds := []*rapid.Generator[any]{
		rapid.String().AsAny(), rapid.Int64().AsAny(), rapid.Bool().AsAny(), rapid.Just[any](nil),
		rapid.SampledFrom([]string{"a: .nan\nb: 1\n", "a=1\na=2\n", `[1.5, {"name": []}]`, "--flag=1", "1Gi"}).AsAny(),
	}
	if depth > 0 {
		keys := rapid.SampledFrom([]string{"name", "key", "ports", "template", "spec", "containers", "metadata", "a b"})
		kinds = append(kinds, rapid.SliceOfN(anyValue(depth-1), 0, 3).AsAny(), rapid.MapOfN(keys, anyValue(depth-1), 0, 3).AsAny())
	}
	return rapid.OneOf(kinds...)
}

func TestAStateNeverDiffersFromItself(t *testing.T) {
	child := rapid.Custom(func(t *rapid.T) field.Object {
		name := rapid.SampledFrom([]string{"Service a", "Deployment a", "ConfigMap a-x7k2p", "Store a"}).Draw(t, "name")
		return field.With(object(name, ""), field.Keys("spec"), anyValue(4).Draw(t, "spec"))
	})
	rapid.Check(t, func(t *rapid.T) {
		before, after := rapid.SliceOfN(child, 0, 3).Draw(t, "before"), rapid.SliceOfN(child, 0, 3).Draw(t, "after")
		differences := Noise{}.Differences(Edit{Before: made(before...), After: made(after...), Fresh: []State{made(after...)}})
		if len(differences) > 0 || (Noise{}).Differ(made(after...), made(after...)) {
			t.Fatalf("it differs: %v", differences)
		}
	})
}

func TestTheOrderOfItemsWithDistinctKeysNeverMatters(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		ports := rapid.SliceOfNDistinct(rapid.IntRange(1, 9999), 1, 6, rapid.ID).Draw(t, "ports")
		build := func(ports []int) State {
			var named, numbered, words []any
			for _, port := range ports {
				word := "w" + string(tracetest.JSON(port))
				named, words = append(named, field.Object{"name": word}), append(words, word)
				numbered = append(numbered, field.Object{"port": port, "targetPort": word})
			}
			return made(object("Service s", "spec: {ports: ?}", numbered), object("Store s", "spec: {users: ?, ports: ?}", named, ports),
				object("Pod p", "spec: {containers: [{name: a, env: ?, args: ?}]}", named, words))
		}
		if (Noise{}).Differ(build(ports), build(rapid.Permutation(ports).Draw(t, "order"))) {
			t.Fatal("the order made a difference")
		}
	})
}
