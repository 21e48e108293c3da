package setup

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/logs"
	"github.com/seatrial/seatrial/internal/trace/objects"
	"github.com/seatrial/seatrial/internal/trace/status"
)

// UnlikeEnd compares the children, and of the resource itself whether it exists, its finalizers and its readiness.
func UnlikeEnd(env check.Env, t *trace.Trace, references []*trace.Trace) []compare.Difference {
	differences := env.Noise.Unlike(compare.StateOf(t), States(references)...)
	differences = append(differences, unresizedClaims(t, references)...)
	got, want := outline(t, env.Ref), outline(references[0], env.Ref)
	dials := len(logs.Dials(t.Steps...)) > 0
	for _, path := range sets.List(sets.KeySet(want).Union(sets.KeySet(got))) {
		agreed := !slices.ContainsFunc(references[1:], func(r *trace.Trace) bool { return outline(r, env.Ref)[path] != want[path] })
		// Where a failed dial cuts reconciles short, the status is whatever the last whole one saw.
		if agreed && got[path] != want[path] && (want[path] != nil && !dials || !strings.HasPrefix(path, "status")) {
			area, _, _ := strings.Cut(path, "[")
			differences = append(differences, compare.Difference{Ref: env.Ref, Path: path, Area: area, Want: want[path], Got: got[path]})
		}
	}
	return differences
}

// unresizedClaims are PVCs of a StatefulSet that the operator resizes in each reference. They are not its children.
func unresizedClaims(t *trace.Trace, references []*trace.Trace) (differences []compare.Difference) {
	at := field.Keys("spec", "resources", "requests", "storage")
	sizeIn := func(t *trace.Trace, claim scenario.Ref) any {
		size, _ := field.Get(t.Stored(claim), at)
		return size
	}
	children := compare.StateOf(references[0])
	for _, claim := range objects.AtEnd(references[0]) {
		if claim.Ref.Kind != "PersistentVolumeClaim" || children[compare.KeyOf(claim.Ref)] != nil {
			continue
		}
		got, want := sizeIn(t, claim.Ref), sizeIn(references[0], claim.Ref)
		if got != nil && got != want && !slices.ContainsFunc(references, func(r *trace.Trace) bool {
			return sizeIn(r, claim.Ref) != want || !trace.AnyRequest(r.Steps, func(w trace.Request) bool { return w.Changed && w.IsAbout(claim.Ref) })
		}) {
			differences = append(differences, compare.Difference{Key: compare.KeyOf(claim.Ref), Ref: claim.Ref, Path: at.String(), Area: "spec.resources", Want: want, Got: got})
		}
	}
	return differences
}

func outline(t *trace.Trace, ref scenario.Ref) map[string]any {
	latest, found := t.Latest(ref)
	if !found || latest.Deleted {
		return nil
	}
	outline := map[string]any{"": compare.Exists}
	for _, finalizer := range objects.Metadata(latest.Object).Finalizers {
		outline[fmt.Sprintf("metadata.finalizers[%q]", finalizer)] = finalizer
	}
	for _, report := range status.ReadinessOf(field.Decode(latest.Object)) {
		outline[report.Path] = report.Value
	}
	return outline
}

// Unhealed is [UnlikeEnd] for an operator that had something to put right. It may have left a note of that in a
// child, such as the time of a restart, given a new pod the next number, or taken a child from a pool that it otherwise makes.
func Unhealed(env check.Env, t *trace.Trace, references []*trace.Trace) []compare.Difference {
	differences, surplus := UnlikeEnd(env, t, references), map[string]int{}
	pooled := sets.New[string]()
	for _, d := range differences {
		if d.Path == "" && d.Key.IsGenerated() {
			pooled.Insert(d.Ref.Kind)
		}
	}
	series := func(d compare.Difference) string {
		if pooled.Has(d.Ref.Kind) {
			return d.Ref.Kind
		}
		return d.Ref.Kind + " " + strings.TrimRight(d.Key.Name, "#0123456789")
	}
	for _, d := range differences {
		if d.IsLeft() {
			surplus[series(d)]++
		} else if d.IsAbsent() {
			surplus[series(d)]--
		}
	}
	return slices.DeleteFunc(differences, func(d compare.Difference) bool {
		return d.Path == "" && surplus[series(d)] == 0 || d.Path != "" && d.Want == nil && d.Ref != env.Ref && strings.HasSuffix(d.Area, "annotations")
	})
}

// Lead is the most telling of some differences: a whole object that is missing or left says more than any field.
// The name is for a symptom.
func Lead(differences []compare.Difference) (lead compare.Difference, name string) {
	lead = differences[max(0, slices.IndexFunc(differences, func(d compare.Difference) bool { return d.Path == "" }))]
	switch name = lead.Ref.Kind + " " + lead.Area; {
	case lead.IsLeft():
		name += "left"
	case lead.IsAbsent():
		name += "absent"
	}
	return lead, name
}

// InWords ends a sentence that says what is wrong with a child.
func InWords(d compare.Difference) string {
	switch {
	case d.IsLeft():
		return fmt.Sprintf("one %s is left over", d.Ref.Kind)
	case d.IsAbsent():
		return fmt.Sprintf("one %s is missing", d.Ref.Kind)
	}
	return fmt.Sprintf("%s of the %s stays wrong", d.Area, d.Ref.Kind)
}

// Lasting says what is wrong with a trace of steps and their [check.Subject.LastChances]. What only a restart puts right is late.
func Lasting(steps scenario.Scenario, t *trace.Trace, wrongIn func(*trace.Trace) []compare.Difference) ([]compare.Difference, check.Shortfall) {
	last := len(steps) + 1
	if wrong := wrongIn(t); len(wrong) > 0 || len(t.Steps) <= last || t.Steps[last].Skipped {
		return wrong, check.NotDone
	}
	return slices.DeleteFunc(wrongIn(t.Until(last)), func(d compare.Difference) bool { return d.Key == compare.Key{} }), check.Late
}

// UntilRestart makes a warning of what [Lasting] finds late. It returns the words for that.
func UntilRestart(shortfall check.Shortfall) (check.Severity, string) {
	if shortfall == check.Late {
		return check.Warning, " until the operator restarts"
	}
	return check.Error, ""
}
