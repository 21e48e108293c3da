package compare

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/tracetest"
)

func expect(t *testing.T, noise Noise, edit Edit, want string) {
	t.Helper()
	var got []string
	for _, d := range noise.Differences(edit) {
		got = append(got, fmt.Sprintf("%s: want %v, got %v", strings.TrimSpace(d.Ref.Name+" "+d.Path), d.Want, d.Got))
	}
	if text := strings.Join(got, "; "); text != want {
		t.Errorf("differences are %q, want %q", text, want)
	}
}

func TestOnlyWhatCanBeTracedToTheEditDiffers(t *testing.T) {
	annotated := func(annotations string) State {
		return made(object("Service s", "metadata: {annotations: {"+annotations+"}}"))
	}
	for _, test := range []struct{ name, before, after, fresh, want string }{
		{"arrived", "a: before", "a: after", "a: after", ""},
		{"the old value stays", "a: before", "a: before", "a: after", "s metadata.annotations.a: want after, got before"},
		{"the new value is missing", "", "", "a: after", "s metadata.annotations.a: want after, got <nil>"},
		{"a removed value stays", "a: before", "a: before", "", "s metadata.annotations.a: want <nil>, got before"},
		{"the old value stays beside the new", "a: before", "a: before+after", "a: after", "s metadata.annotations.a: want after, got before+after"},
		{"a mark of a restart", "", "restarted: once", "", ""},
		{"a counter of edits", "edits: '1'", "edits: '2'", "edits: '1'", ""},
		{"a last-applied copy", "last-applied: before", "last-applied: before", "last-applied: after", ""},
		{"an empty annotation", "a: ''", "a: ''", "", ""},
		{"a stamp that is kept, to spare the pods a restart", "next: '2031-04-17T08:30:00Z'", "next: '2031-04-17T08:30:00Z'", "", ""},
		{"the stamp of a create", "", "", "created: '2031-04-17T08:30:00Z'", ""},
	} {
		t.Run(test.name, func(t *testing.T) {
			expect(t, Noise{}, Edit{
				Before: annotated(test.before), After: annotated(test.after), Fresh: []State{annotated(test.fresh)},
				Old: []string{"before"}, New: []string{"after"},
			}, test.want)
		})
	}
}

func TestATimeThatTheUserWroteMustArrive(t *testing.T) {
	const written = "2031-04-17T08:30:00Z"
	without, with := made(object("Service s", "")), made(object("Service s", "metadata: {annotations: {at: '"+written+"'}}"))
	expect(t, Noise{}, Edit{Before: without, After: without, Fresh: []State{with}, New: []string{written}}, "s metadata.annotations.at: want <time>, got <nil>")
}

func TestWholeObjectsAndItems(t *testing.T) {
	none, service := made(), made(object("Service s", "spec: {ports: [{port: 80}]}"))
	wider := made(object("Service s", "spec: {ports: [{port: 80}, {port: 443, name: tls}]}"))
	history := made(object("PersistentVolumeClaim data-2", ""), object("ReplicaSet old", ""), object("Job migrate", ""), object("Namespace tenant", ""), object("CustomResourceDefinition tills", ""))
	expect(t, Noise{}, Edit{Before: service, After: service, Fresh: []State{none}}, "s: want <nil>, got (exists)")
	expect(t, Noise{}, Edit{Before: none, After: none, Fresh: []State{service}}, "s: want (exists), got <nil>")
	expect(t, Noise{}, Edit{Before: service, After: service, Fresh: []State{wider}}, "s spec.ports[port=443]: want (exists), got <nil>")
	expect(t, Noise{}, Edit{Before: wider, After: wider, Fresh: []State{service}}, "s spec.ports[port=443]: want <nil>, got (exists)")

	t.Run("history is meant to stay", func(t *testing.T) {
		expect(t, Noise{}, Edit{Before: history, After: history, Fresh: []State{none}}, "")
	})
	t.Run("only edits make it", func(t *testing.T) {
		expect(t, Noise{}, Edit{Before: none, After: service, Fresh: []State{none}}, "")
	})
	t.Run("only some creates make it", func(t *testing.T) {
		expect(t, Noise{}, Edit{Before: none, After: none, Fresh: []State{service, none}}, "")
	})
}

func TestWhatTheAPIServerFilledInIsNotBlamed(t *testing.T) {
	pod := func(container string) field.Object {
		return object("Pod p", "spec: {containers: [{name: a, "+container+"}]}")
	}
	created := func(sent, stored field.Object, updates ...field.Object) State {
		return stateAfter(func(w *tracetest.Cluster) {
			w.Write(trace.Operator, stored)
			w.Record.Versions[0].Sent = tracetest.JSON(sent)
			for _, update := range updates {
				w.Write(trace.Operator, update)
			}
		})
	}
	latest, edited := pod("image: 'a:latest', imagePullPolicy: Always"), pod("image: 'a:1', imagePullPolicy: Always")
	fresh := []State{created(pod("image: 'a:1'"), pod("image: 'a:1', imagePullPolicy: IfNotPresent"))}
	expect(t, Noise{}, Edit{Before: made(latest), After: created(pod("image: 'a:latest'"), latest, edited), Fresh: fresh}, "")
	expect(t, Noise{}, Edit{Before: made(latest), After: created(latest, latest, edited), Fresh: fresh},
		"p spec.containers[name=a].imagePullPolicy: want IfNotPresent, got Always")
}

func TestNoiseMasksTheValueAndNeverTheObject(t *testing.T) {
	for name, build := range map[string]func(random, user string) State{
		"a password": func(random, user string) State {
			return made(object("ConfigMap c-aaaaa", "data: {password: ?, user: ?}", random, user))
		},
		"a password inside a file": func(random, user string) State {
			return made(object("ConfigMap c-aaaaa", "data: {f: ?, user: ?}", "port=1\npassword="+random, user))
		},
		"a random name": func(random, user string) State {
			return made(object("ConfigMap c-"+random, "data: {user: ?}", user))
		},
		"a random key": func(random, user string) State {
			return made(object("ConfigMap c-aaaaa", "metadata: {labels: {?: x}}, data: {user: ?}", random, user))
		},
	} {
		t.Run(name, func(t *testing.T) {
			noise := Noise{}.With(build("bbbbb", "ann"), build("ccccc", "ann"))
			before, fresh := build("aaaaa", "ann"), []State{build("ddddd", "bob")}
			expect(t, noise, Edit{Before: before, After: build("aaaaa", "bob"), Fresh: fresh}, "")
			expect(t, noise, Edit{Before: before, After: before, Fresh: fresh}, "c-aaaaa data.user: want bob, got ann")
			expect(t, noise, Edit{Before: before, After: made(), Fresh: fresh}, only(fresh[0]).Ref.Name+": want (exists), got <nil>")
			if noise.Differ(before, build("eeeee", "ann")) || !noise.Differ(before, fresh[0]) {
				t.Error("Differ must see the user, and nothing else")
			}
		})
	}
}

func TestSeveralReferencesShowNoiseThatTheSampleLacks(t *testing.T) {
	port := func(n int) State { return made(object("Service s", "spec: {healthCheckNodePort: ?}", n)) }
	expect(t, Noise{}, Edit{Before: port(1), After: port(1), Fresh: []State{port(2), port(3)}}, "")
	expect(t, Noise{}, Edit{Before: port(1), After: port(1), Fresh: []State{port(2), port(2)}}, "s spec.healthCheckNodePort: want 2, got 1")
}

func TestKindsOfOneNameInTwoGroupsAreTwoChildren(t *testing.T) {
	sized := func(size string) State {
		var step trace.Step
		for _, apiVersion := range []string{"serving.example.com/v1", "v1"} {
			step.Versions = append(step.Versions, trace.Version{
				Ref: scenario.Ref{APIVersion: apiVersion, Kind: "Service", Name: "s"}, UID: types.UID(apiVersion),
				Writer: trace.Operator, Created: true, Object: tracetest.JSON(object("Service s", "spec: {size: "+size+"}")),
			})
			size = "the same"
		}
		return StateOf(&trace.Trace{Steps: []trace.Step{step}})
	}
	expect(t, Noise{}, Edit{Before: sized("before"), After: sized("before"), Fresh: []State{sized("after")}}, "s spec.size: want after, got before")
}

func TestReplicasThatTheOperatorLeavesUnsetMayStay(t *testing.T) {
	workload := func(sent, stored string) State {
		return StateOf(&trace.Trace{Steps: []trace.Step{{Versions: []trace.Version{{
			Ref: scenario.Ref{APIVersion: "apps/v1", Kind: "Deployment", Name: "d"}, Writer: trace.Operator, Created: true,
			Sent: tracetest.JSON(object("Deployment d", "spec: {"+sent+"}")), Object: tracetest.JSON(object("Deployment d", "spec: {"+stored+"}")),
		}}}}})
	}
	three := workload("replicas: 3", "replicas: 3")
	expect(t, Noise{}, Edit{Before: three, After: three, Fresh: []State{workload("", "replicas: 1")}}, "")
	expect(t, Noise{}, Edit{Before: three, After: three, Fresh: []State{workload("replicas: 1", "replicas: 1")}}, "d spec.replicas: want 1, got 3")
}
