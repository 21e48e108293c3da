package compare

import (
	"fmt"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/tracetest"
)

func service(body string) State { return made(object("Service s", body)) }

func TestAffects(t *testing.T) {
	const gold, iron = "metadata: {labels: {tier: gold}}", "metadata: {labels: {tier: iron}}"
	scheduled := func(node string) State {
		return stateAfter(func(c *tracetest.Cluster) {
			c.Write(trace.Operator, object("Pod p", "spec: {hostname: p}"))
			c.Write("controller", object("Pod p", "spec: {hostname: p, nodeName: "+node+"}"))
		})
	}
	for _, test := range []struct {
		name          string
		noise         Noise
		before, after State
		want          bool
	}{
		{"nothing differs", Noise{}, service(gold), service(gold), false},
		{"a value differs", Noise{}, service(gold), service(iron), true},
		{"only one has a value", Noise{}, service(""), service(gold), true},
		{"only one has a child", Noise{}, made(), service(""), true},
		{"a child has another name", Noise{}, service(""), made(object("Service other", "")), true},
		{"the value is noise", Noise{}.With(service(gold), service(iron)), service(gold), service(iron), false},
		{"Kubernetes wrote the value", Noise{}, scheduled("east"), scheduled("west"), false},
	} {
		t.Run(test.name, func(t *testing.T) {
			if forth, back := test.noise.Affects(test.before, test.after), test.noise.Affects(test.after, test.before); forth != test.want || back != test.want {
				t.Errorf("got %t, and %t the other way round", forth, back)
			}
		})
	}
}

func TestRemains(t *testing.T) {
	gold, iron := service("metadata: {labels: {tier: gold}}"), service("metadata: {labels: {tier: iron}}")
	narrow, wide := service("spec: {ports: [{port: 80}]}"), service("spec: {ports: [{port: 80}, {port: 443, name: tls}]}")
	for _, test := range []struct {
		name         string
		stale, fresh State
	}{
		{"an old value", gold, iron},
		{"a missing value", service(""), iron},
		{"a value that stays", gold, service("")},
		{"a missing item", narrow, wide},
		{"an item that stays", wide, narrow},
		{"a missing child", made(), gold},
		{"a child that stays", gold, made()},
	} {
		t.Run(test.name, func(t *testing.T) {
			d := Noise{}.Differences(Edit{Before: test.stale, After: test.stale, Fresh: []State{test.fresh}})[0]
			if !(Noise{}).Remains(d, test.stale) || (Noise{}).Remains(d, test.fresh) {
				t.Errorf("%+v must remain where it was seen, and not in the fresh state", d)
			}
			if d.Path != "" && !(Noise{}).Remains(d, made()) {
				t.Error("deleting the child does not mend it")
			}
		})
	}
}

func TestByArea(t *testing.T) {
	in := func(kind, name, area string) Difference {
		return Difference{Ref: scenario.Ref{Kind: kind, Name: name}, Path: area + ".x", Area: area, Want: name}
	}
	left := func(name string) Difference {
		return Difference{Ref: scenario.Ref{Kind: "Service", Name: name}, Got: Exists}
	}
	absent := Difference{Ref: scenario.Ref{Kind: "Service", Name: "f"}, Want: Exists}
	var got []string
	for _, group := range ByArea([]Difference{
		in("Service", "a", "spec.ports"), in("Service", "b", "metadata.labels"), in("Deployment", "c", "metadata.labels"),
		left("d"), in("Service", "e", "spec.ports"), absent, left("g"),
	}) {
		var names string
		for _, d := range group {
			names += d.Ref.Name
		}
		got = append(got, fmt.Sprint(names, " ", group[0].IsLeft(), " ", group[0].IsAbsent()))
	}
	if text, want := strings.Join(got, "; "), "ae false false; b false false; c false false; dg true false; f false true"; text != want {
		t.Errorf("got %s\nwant %s", text, want)
	}
}
