package wiring

import (
	"fmt"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/scenario"
)

// A wire is one place in a child that refers to something.
type wire struct {
	rule
	from scenario.Ref
	// place is the same for this wire in every spec.
	place string
	// got is what it says. If the user wrote one of its names, the wire is the user's.
	got   string
	names []string
	// target is the object that it refers to, if it names one.
	target scenario.Ref
	// selects are the pods and workloads that it matches, if it is a selector.
	selects []scenario.Ref
	// pods is the number that it covers, if it is a budget.
	pods  int32
	holds bool
}

// A rule is a sort of wire.
type rule struct {
	// sort makes an id, so it must never change.
	sort     string
	severity check.Severity
	broken   string
	// needsAll is set if what it refers to may come only once the operator has done all of its work.
	needsAll bool
	// onlyIfUsual is set if Kubernetes does not ask for it, so that it counts only if it holds in the sample.
	onlyIfUsual bool
}

func (r rule) wire(from scenario.Ref, place string, holds bool, names ...string) wire {
	return wire{rule: r, from: from, place: place, holds: holds, got: strings.Join(names, ", "), names: names}
}

func (r rule) wireTo(from scenario.Ref, place, kind, name string, holds bool) wire {
	w := r.wire(from, place, holds, name)
	w.target = scenario.Ref{Kind: kind, Namespace: from.Namespace, Name: name}
	return w
}

func (w wire) isNamedBy(resource field.Object) bool {
	for path, leaf := range field.Leaves(resource["spec"]) {
		choosesBudget := w.rule == blocksDrain && strings.Contains(strings.ToLower(path.LastKey()), "available")
		if choosesBudget || slices.Contains(w.names, fmt.Sprint(leaf)) || slices.ContainsFunc(path, func(s field.Segment) bool { return slices.Contains(w.names, s.Key) }) {
			return true
		}
	}
	return false
}

// againstSample keeps those of the broken wires that a case answers for.
func againstSample(broken []wire, c check.Case, now, sample children) []wire {
	if c.About != "" {
		return slices.DeleteFunc(broken, func(w wire) bool { return w.onlyIfUsual })
	}
	usual, replaces := wiresOf(sample), replacesDefaults(c)
	return slices.DeleteFunc(broken, func(w wire) bool {
		i := slices.IndexFunc(usual, func(u wire) bool { return u.sort == w.sort && u.from == w.from && u.place == w.place })
		if i < 0 {
			return w.onlyIfUsual || replaces
		}
		// A child that the spec has switched off is the user's to bring, and too few replicas for any budget are the user's choice.
		switchedOff := sample.hasAny(w.target) || len(usual[i].selects) > 0 && !now.hasAny(usual[i].selects...)
		return !usual[i].holds || replaces || switchedOff || w.pods < usual[i].pods
	})
}

// replacesDefaults reports whether an edit is of a list or of an embedded type. One that is given may well take the place of the operator's own.
func replacesDefaults(c check.Case) bool {
	versions := c.Steps.Resources()
	return c.Field != c.Root || slices.ContainsFunc(field.Changes(versions[0], versions[len(versions)-1]), func(path field.Path) bool {
		key := c.Field[strings.LastIndex(c.Field, ".")+1:]
		at := slices.IndexFunc(path, func(s field.Segment) bool { return s.Key == key })
		return at >= 0 && at < len(path)-1 && (path[at+1].IsIndex || at < len(path)-2)
	})
}

func (w wire) violation(c check.Case, attempt *check.Attempt) check.Violation {
	v := check.Violation{
		Symptom: w.sort, Severity: w.severity, AnyField: c.Field == "", Attempt: attempt,
		Objects: []check.Evidence{{Ref: w.from, Path: w.place, Want: "(something that is there)", Got: w.got}},
		Message: w.broken,
		Fix:     "Build both ends from one function of the spec. If something else is to bring the other end, accept this finding.",
	}
	if w.rule == blocksDrain {
		v.Objects[0].Want, v.Fix = "(one or more)", "Allow one pod to be unavailable, or make no budget for a single replica. If it is meant, accept this finding."
	}
	return v
}
