package rule

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/field"
)

var input = Input{
	Self: field.Decode([]byte(`{"spec": {"replicas": 2, "peers": ["a", "b"], "size": "1Gi"}}`)),
	Children: []field.Object{
		field.Decode([]byte(`{"kind": "Service", "metadata": {"name": "web"}}`)),
		field.Decode([]byte(`{"kind": "ConfigMap", "metadata": {"name": "good"}, "data": {"peers": "a,b"}}`)),
		field.Decode([]byte(`{"kind": "ConfigMap", "metadata": {"name": "short"}, "data": {"peers": "a"}}`)),
	},
	Observed: field.Decode([]byte(`{"records": [{"name": "www"}]}`)),
}

func TestOutcomes(t *testing.T) {
	for text, want := range map[string]string{
		"self.spec.replicas == size(self.spec.peers)":                                                        "holds",
		"quantity(self.spec.size).isGreaterThan(quantity('1Mi'))":                                            "holds",
		"children.all(c, c.kind != 'Service' || has(c.metadata))":                                            "holds",
		"has(self.spec.peers) ? size(self.spec.peers) > 0 : true":                                            "holds",
		"!has(self.spec.tls) || self.spec.tls.enabled":                                                       "skipped self.spec.tls.enabled",
		"has(self.spec.tls) ? self.spec.tls.enabled : true":                                                  "skipped self.spec.tls.enabled",
		"children.filter(c, c.kind == 'Job').all(c, has(c.spec))":                                            "skipped has(c.spec)",
		"self.spec.replcas > 0":                                                                              "error no such key: replcas",
		"self.spec.replicas":                                                                                 "error it gives a int, and not true or false",
		"self.spec.replicas > 0 && size(self.spec.peers) > 2":                                                "violated [{size(self.spec.peers) 2}]",
		"observed.records.exists(r, r.name == 'mail')":                                                       "violated [{observed.records [map[name:www]]}]",
		"observed.records.exists(r, r.name == self.spec.size)":                                               "violated [{observed.records [map[name:www]]} {self.spec.size 1Gi}]",
		"children.exists(c, c.kind == 'Job')":                                                                "violated [{children [Service web ConfigMap good ConfigMap short]}]",
		"children.filter(c, c.kind == 'ConfigMap').all(c, self.spec.peers.all(p, c.data.peers.contains(p)))": "violated [{c.data.peers a} {p b}] by map[name:short]",
	} {
		var got string
		switch o := Evaluate(text, input); {
		case o.Err != nil:
			got = "error " + o.Err.Error()
		case o.Violated && o.Child != nil:
			got = fmt.Sprint("violated ", o.Values, " by ", o.Child["metadata"])
		case o.Violated:
			got = fmt.Sprint("violated ", o.Values)
		case o.Applied:
			got = "holds"
		default:
			got = "skipped " + o.Skipped
		}
		if got != want {
			t.Errorf("%s: %s, want %s", text, got, want)
		}
	}
}

func TestARuleThatDoesNotCompile(t *testing.T) {
	for text, want := range map[string]string{"slef.spec": "column 1 of the rule: undeclared reference to 'slef'", "self.a ==": "Syntax error", "size(children)": "gives a int"} {
		if _, err := Compile(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %s", text, err, want)
		}
	}
}

func TestAnExpensiveRuleMeetsTheCostLimit(t *testing.T) {
	if o := Evaluate("lists.range(900).all(a, lists.range(900).all(b, lists.range(900).all(c, a + b + c >= 0)))", input); !errors.Is(o.Err, ErrTooCostly) {
		t.Errorf("%+v", o)
	}
}
