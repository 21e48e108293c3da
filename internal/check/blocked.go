package check

import (
	"fmt"
	"net/netip"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/internal/cases"
	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/trial"
)

// blocked returns the address that keeps the operator from finishing a change.
//
// A failed dial alone proves nothing: some operators end every reconcile with
// one, after all their work is done. It blocks if it is new, if the reconcile
// ends sooner than it does at rest, or if no change ever gets past it.
// The likely edits, such as the others of the same field, are asked first.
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
		ref, written := difference.Ref, wroteTo(difference.Ref, change)
		if written && (isMetadata(difference.Area) || !onlyMarks(ref, recording, from)) {
			continue
		}
		if !written && rewrites(ref, atRest) || !l.getsPastDial(ref.Kind, difference.Area, recording, from, likely...) {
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

// NeedsAnswerFrom begins the reason of a blocked case, and the address ends it.
const NeedsAnswerFrom = "the operator first needs an answer from "

// AddressInWords leaves out the address of a pod, which differs in each case.
func AddressInWords(address string) string {
	if dialled, err := netip.ParseAddrPort(address); err == nil && trial.PodRange.Contains(dialled.Addr()) {
		return fmt.Sprint("a pod, on port ", dialled.Port())
	}
	return address
}

func blockedBy(address string) Verdict {
	address = AddressInWords(address)
	return Verdict{Outcome: Blocked, Reason: NeedsAnswerFrom + address, BlockedOn: address}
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
		return slices.ContainsFunc(operatorUpdates(recording, from), func(u childUpdate) bool {
			return u.dialled && !u.Is(l.Ref) && (u.Kind == kind || !isWorkload(kind) && isWorkload(u.Kind)) && (u.content || isMetadata(area))
		})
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

func isMetadata(area string) bool { return strings.HasPrefix(area, "metadata") }

// onlyMarks reports whether the operator changed an object's metadata, and tried no more than that.
func onlyMarks(ref trial.Ref, recording *trial.Recording, from int) bool {
	updates := slices.DeleteFunc(operatorUpdates(recording, from), func(u childUpdate) bool { return !u.Is(ref) })
	return len(updates) > 0 && !slices.ContainsFunc(updates, func(u childUpdate) bool { return u.content }) &&
		!anyRequest(recording.Steps[from:], func(r trial.Request) bool {
			return r.Writes() && isAbout(r, ref) && r.Error != "" && !racing.MatchString(r.Error)
		})
}

// A childUpdate is the operator's change to an object that was there before.
type childUpdate struct {
	trial.Ref
	// content is set if it deletes the object, or changes more than its metadata and status.
	content bool
	// dialled is set if a dial failed in the same step.
	dialled bool
}

func operatorUpdates(recording *trial.Recording, from int) (updates []childUpdate) {
	latest := map[types.UID]trial.Version{}
	for i, step := range recording.Steps {
		dialled := i >= from && len(Dials(step)) > 0
		for _, v := range step.Versions {
			earlier, found := latest[v.UID]
			latest[v.UID] = v
			if i >= from && v.Writer == trial.Operator && !v.Created && !trial.IsChatter(v.Ref.Kind) {
				content := found && (v.Deleted || !reflect.DeepEqual(substanceOf(earlier), substanceOf(v)))
				updates = append(updates, childUpdate{v.Ref, content, dialled})
			}
		}
	}
	return updates
}

// substanceOf keeps, of an object's metadata, only that it is being deleted.
func substanceOf(v trial.Version) field.Object {
	object := decode(v.Object)
	deleting, _ := field.Get(object, field.Keys("metadata", "deletionTimestamp"))
	delete(object, "status")
	return field.With(object, field.Keys("metadata"), deleting)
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
