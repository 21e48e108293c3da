package check

import (
	"fmt"
	"net/netip"
	"reflect"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/cases"
	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/trial"
)

// blocked returns the address that keeps the operator from finishing a change.
//
// A failed dial alone proves nothing: some operators end every reconcile with
// one, after all their work is done. It blocks if it is new, if the reconcile
// ends sooner than it does at rest, or if no change ever gets past it. The likely edits are asked first.
func (l Lab) blocked(recording *trial.Recording, from int, resource field.Object, differences []compare.Difference, likely ...cases.Edit) (address string, is bool) {
	change := recording.Steps[from:]
	dials := Dials(change...)
	if len(dials) == 0 {
		return "", false
	}
	atRest := l.Quick(l.createAndProd(resource))[0].Steps
	known, lines := hosts(Dials(atRest...)), logLines(dialLine, change...)
	if makesPods(change) {
		lines = slices.DeleteFunc(lines, nowhere.MatchString)
	}
	// If the change moves the application's address, a retry that was under way still names the old one.
	if earlier := hosts(Dials(recording.Steps[:from]...)); len(news(known, earlier)) > 0 {
		for _, old := range news(earlier, known) {
			known, lines = append(known, old), slices.DeleteFunc(lines, func(line string) bool { return strings.Contains(line, old) })
		}
	}
	// A client may log a failed dial only after some retries, which a quick recording does not wait for.
	if address, found := first(news(hosts(dials), known, hosts(Dials(l.Baseline.Steps...)))); found {
		return dials[slices.Index(hosts(dials), address)], true
	}
	if len(news(lines, logLines(dialLine, atRest...), logLines(dialLine, l.Baseline.Steps...))) > 0 {
		return dials[0], true
	}
	for _, difference := range differences {
		if ref := difference.Ref; !wroteTo(ref, change) && (rewrites(ref, atRest) || !l.getsPastDial(ref.Kind, difference.Area, recording, from, likely...)) {
			return dials[0], true
		}
	}
	return "", false
}

func makesPods(steps []trial.StepRecord) bool {
	return slices.ContainsFunc(steps, func(step trial.StepRecord) bool {
		return slices.ContainsFunc(step.Versions, func(v trial.Version) bool { return v.Created && v.Ref.Kind == "Pod" })
	})
}

// blockedBy leaves out the address of a pod, which differs in each case.
func blockedBy(address string) Verdict {
	if dialled, err := netip.ParseAddrPort(address); err == nil && trial.PodRange.Contains(dialled.Addr()) {
		address = fmt.Sprint("a pod, on port ", dialled.Port())
	}
	return verdictf(Blocked, "the operator first needs an answer from %s", address)
}

func hosts(addresses []string) (names []string) {
	for _, address := range addresses {
		name, _, _ := strings.Cut(address, ":")
		names = append(names, name)
	}
	return names
}

func isAbout(request trial.Request, ref trial.Ref) bool {
	// A custom kind may have any plural, but a longer ending is another kind: roles and rolebindings.
	ending, found := strings.CutPrefix(request.Resource, strings.ToLower(strings.TrimSuffix(ref.Kind, "y")))
	return request.Name == ref.Name && request.Group == ref.GroupKind().Group && found && len(ending) <= len("ies")
}

func anyRequest(steps []trial.StepRecord, matches func(trial.Request) bool) bool {
	return slices.ContainsFunc(steps, func(step trial.StepRecord) bool { return slices.ContainsFunc(step.Requests, matches) })
}

func wroteTo(ref trial.Ref, steps []trial.StepRecord) bool {
	return anyRequest(steps, func(r trial.Request) bool { return r.Writes() && isAbout(r, ref) })
}

// rewrites reports whether the operator writes an object even when there is nothing to change.
func rewrites(ref trial.Ref, steps []trial.StepRecord) bool {
	return anyRequest(steps, func(r trial.Request) bool { return r.Writes() && !r.Changed && r.Error == "" && isAbout(r, ref) })
}

// getsPastDial looks for any edit that reached such an area of a child although a dial failed. Operators ask
// their application before they touch its pods, so for a workload only its own kind is proof. They may
// well label pods and claims first, so a change of metadata is proof only for metadata.
func (l Lab) getsPastDial(kind, area string, recording *trial.Recording, from int, likely ...cases.Edit) bool {
	reached := func(recording *trial.Recording, from int) bool {
		for i := from; i < len(recording.Steps); i++ {
			if step := recording.Steps[i]; len(Dials(step)) > 0 && slices.ContainsFunc(step.Versions, func(v trial.Version) bool {
				return v.Writer == trial.Operator && !v.Created && !v.Ref.Is(l.Ref) && !trial.IsChatter(v.Ref.Kind) &&
					(v.Ref.Kind == kind || !isWorkload(kind) && isWorkload(v.Ref.Kind)) &&
					(strings.HasPrefix(area, "metadata") || changesContent(v, recording.Until(i)))
			}) {
				return true
			}
		}
		return false
	}
	if reached(recording, from) {
		return true
	}
	for _, edited := range l.tryEdits(slices.Concat(likely, l.Controls)) {
		if reached(edited, 1) {
			return true
		}
	}
	return false
}

// changesContent reports whether a version deletes an object that was there before, or changes more than its metadata and status.
func changesContent(v trial.Version, before *trial.Recording) bool {
	content := func(v trial.Version) field.Object {
		object := decode(v.Object)
		delete(object, "metadata")
		delete(object, "status")
		return object
	}
	earlier, found := before.Latest(v.Ref)
	return found && (v.Deleted || !reflect.DeepEqual(content(earlier), content(v)))
}

// excuse gives the verdict for differences, from the given step on, that the operator waits to mend or has objected to.
func (l Lab) excuse(recording *trial.Recording, from int, resource field.Object, differences []compare.Difference) (Verdict, bool) {
	if address, is := l.blocked(recording, from, resource, differences); is {
		return blockedBy(address), true
	}
	if objection, found := l.newObjection(recording, from); found && len(differences) > 0 {
		return verdictf(Refused, "%s", objection), true
	}
	return Verdict{}, false
}
