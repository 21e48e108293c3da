package check

import (
	"testing"

	"github.com/seatrial/seatrial/internal/cases"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/trial/trialtest"
)

func TestValue(t *testing.T) {
	const (
		grace    = "terminationGracePeriodSeconds: ?"
		token    = "automountServiceAccountToken: ?"
		overflow = int64(1<<32 + 137)
	)
	for _, test := range []struct {
		name   string
		aspect Aspect
		// The marker arrives at the "?" of pod as it is. What is written, nil for absent, arrives as arrives.
		pod                      string
		marker, written, arrives any
		want                     string
	}{
		{"absent stays absent", absent, grace, 137, nil, nil, "pass"},
		{"absent gets a default", absent, grace, 137, nil, 30, "pass"},
		{"absent becomes zero", absent, "tolerations: [{key: a, tolerationSeconds: ?}]", 137, nil, 0, "error: tolerations[key=a].tolerationSeconds: want <nil>, got 0"},
		{"absent becomes false", absent, token, true, nil, false, "moot"},
		{"zero stays zero", zero, grace, 137, 0, 0, "pass"},
		{"zero is dropped", zero, grace, 137, 0, nil, "error: An explicit 0 is taken for absent"},
		{"zero is replaced", zero, grace, 137, 0, 30, "error: want 0, got 30"},
		{"false stays false", zero, token, true, false, false, "pass"},
		{"false is dropped", zero, token, true, false, nil, "error: An explicit false is taken for absent"},
		{"the field is a switch for another", zero, "hostUsers: ?", true, false, nil, "pass"},
		{"false means the same as absent", zero, "shareProcessNamespace: ?", true, false, nil, "pass"},
		{"zero is not allowed there", zero, "activeDeadlineSeconds: ?", 137, 0, nil, "moot"},
		{"no pointer", zero, "hostname: ?", "marker", "", nil, "moot"},
		{"the field lands nowhere", zero, "", 137, 0, nil, "moot"},
		{"a large number arrives", large, grace, 137, overflow, overflow, "pass"},
		{"a large number is capped", large, grace, 137, overflow, 3600, "pass"},
		{"a large number is truncated", large, grace, 137, overflow, 137, "error: arrives altered"},
		{"a large number becomes a float", large, "hostname: ?", 137, overflow, "4.294967433e+09", "error: arrives altered"},
		{"every item arrives", items, "args: ?", []string{"second"}, []string{"first", "second"}, []string{"second", "first"}, "pass"},
		{"an item is lost", items, "args: ?", []string{"second"}, []string{"first", "second"}, []string{"first"}, "error: lost from a longer list"},
	} {
		t.Run(test.name, func(t *testing.T) {
			op := func(w *world) {
				arrives := w.Spec("mountToken")
				if string(trialtest.JSON(arrives)) == string(trialtest.JSON(test.written)) {
					arrives = test.arrives
				}
				w.Put("Deployment web", "spec: {template: {spec: {containers: [{name: a}], "+test.pod+"}}}", arrives)
			}
			expect(t, value.Judge(labOf(op, store("")), probe(test.aspect, test.marker, test.written)), test.want)
		})
	}
}

func probe(aspect Aspect, marker, written any) Experiment {
	resource := store("")
	if written != nil {
		resource = store("mountToken: ?", written)
	}
	return Experiment{Field: "spec.mountToken", Aspect: aspect, Steps: Create(resource),
		Probe: &Probe{Path: field.Keys("spec", "mountToken"), Marked: trialtest.JSON(store("mountToken: ?", marker))}}
}

func TestAZeroThatIsAnsweredOtherwiseIsNotLost(t *testing.T) {
	for want, onZero := range map[string]operator{
		"pass":                     func(w *world) { w.Remove("Deployment web") },
		"refused: must be above 0": says("error: x must be above 0"),
		"refused: not valid":       func(w *world) { w.Invalid("Deployment web", "too few") },
		"error: want 0, got 1":     func(*world) {},
	} {
		op := func(w *world) {
			replicas, _ := w.Spec("mountToken").(int64)
			if w.Put("Deployment web", "spec: {replicas: ?}", max(replicas, 1)); w.Spec("mountToken") == int64(0) {
				onZero(w)
			}
		}
		expect(t, value.Judge(labOf(op, store("")), probe(zero, 4, 0)), want)
	}
}

func TestValueGoesByWhatTheUserWrote(t *testing.T) {
	defaultsToTrue := func(w *world) { w.Put("Store shop", "spec: {mountToken: true}") }
	expect(t, value.Judge(labOf(defaultsToTrue, store("")), probe(zero, true, false)), "error: Store shop spec.mountToken: want false, got true")
}

func TestValuePlansOnlyWhatTheSchemaAllows(t *testing.T) {
	lab := labOf(follows, store(""), editOf("spec.peers", "peers: [a]", "peers: [a, b]"))
	lab.Plan.Scalars = []cases.Scalar{{Field: "spec.mountToken", Marked: store("mountToken: 4"), Absent: store("")}}
	experiments, _ := value.Plan(lab)
	asked := map[Aspect]int{}
	for _, e := range experiments {
		asked[e.Aspect]++
	}
	if len(asked) != 2 || asked[absent] != 1 || asked[items] != 2 {
		t.Errorf("got %v, want absent once and items twice", asked)
	}
}
