package finding

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
)

// Merge makes the report that one run would have given, from the parts that [ReadParts] returned.
func Merge(parts []Part) *Report {
	first := parts[0]
	r := &Report{
		Version: formatVersion, Summary: Summary{Seed: first.Summary.Seed, Focus: first.Summary.Focus, Deep: first.Summary.Deep},
		Notes: []string{}, Blocked: []Blocked{}, Checks: []Check{}, Coverage: []Coverage{}, Flaky: []Flaky{}, Waived: []Waived{}, Cases: []CaseResult{},
	}
	for _, part := range parts {
		r.Summary.add(part.Summary)
		r.Notes, r.Flaky = union(r.Notes, part.Notes), union(r.Flaky, part.Flaky)
		r.Blocked = join(r.Blocked, part.Blocked, func(b Blocked) [2]string { return [2]string{b.Kind, b.Name} }, joinBlocked)
		r.Checks = join(r.Checks, part.Checks, func(c Check) string { return c.Name }, joinChecks)
		r.Coverage = join(r.Coverage, part.Coverage, func(c Coverage) [2]string { return [2]string{c.Kind, c.Field} }, moreTelling)
		r.Waived, r.results = union(r.Waived, part.Waived), append(r.results, part.Shard.Results...)
		r.Code = join(r.Code, part.Code, func(file CodeFile) string { return file.Path }, joinCode)
		r.addCases(part.Cases)
	}
	r.sortLists()
	r.accept(each(mergeSymptoms(parts), func(s shardSymptom) Symptom { return s.Symptom }), first.Shard.Accept)
	return r
}

// addCases counts a case once that several shards ran: each follows up a crash that it meets, whoever owns the field.
func (r *Report) addCases(cases []CaseResult) {
	keyOf := func(c CaseResult) [4]string { return [4]string{c.Check, c.Field, string(c.ID), c.Verdict} }
	earlier := sets.New(each(r.Cases, keyOf)...)
	for _, c := range cases {
		i := slices.IndexFunc(r.Checks, func(ran Check) bool { return ran.Name == c.Check })
		if isJudged := c.Passed || c.Symptom != ""; i >= 0 && isJudged && earlier.Has(keyOf(c)) {
			r.Summary.Cases--
			r.Checks[i].Cases--
			r.Checks[i].Judged--
		} else {
			r.Cases = append(r.Cases, c)
		}
	}
}

// A shardSymptom has its steps and evidence from one shard.
type shardSymptom struct {
	Symptom
	from Part
}

// mergeSymptoms has one for each id. Of several shards that show it, the one with the first field speaks for it.
func mergeSymptoms(parts []Part) []shardSymptom {
	var all []shardSymptom
	for _, part := range parts {
		for _, s := range part.allSymptoms() {
			s.NewFields = nil // they are of the baseline that the shard had
			all = append(all, shardSymptom{s, part})
		}
	}
	return join(nil, all, func(s shardSymptom) string { return s.ID }, func(a, b shardSymptom) shardSymptom {
		if b.leadField() != "" && (a.leadField() == "" || b.leadField() < a.leadField()) {
			a, b = b, a
		}
		a.absorb(b.Symptom)
		return a
	})
}

// absorb has a symptom speak for the cases of another with the same id, as in a single run.
func (s *Symptom) absorb(other Symptom) {
	s.Fields, s.Setup = append([]string{}, sorted(s.Fields, other.testedFields())...), without(s.Setup, other.testedFields()...)
	s.Keys, s.unlistedChecks = sorted(s.Keys, other.Keys), sorted(s.unlistedChecks, other.unlistedChecks)
	s.Cases = joinCases(s.Cases, other.Cases)
	nameOf := func(o Object) string { return o.Kind + " " + o.Name }
	s.AlsoOn = without(union(s.AlsoOn, append(each(other.Objects, nameOf), other.AlsoOn...)), each(s.Objects, nameOf)...)
}

// add takes the shards to have run side by side.
func (s *Summary) add(other Summary) {
	s.Cases += other.Cases
	s.Refused += other.Refused
	s.Inconclusive += other.Inconclusive
	s.Workers += other.Workers
	s.WallSeconds = max(s.WallSeconds, other.WallSeconds)
	sum := func(a, b float64) float64 { return math.Round((a+b)*100) / 100 }
	s.BusySeconds, s.SettlingSeconds = sum(s.BusySeconds, other.BusySeconds), sum(s.SettlingSeconds, other.SettlingSeconds)
	s.ConfirmingSeconds, s.StartingSeconds = sum(s.ConfirmingSeconds, other.ConfirmingSeconds), sum(s.StartingSeconds, other.StartingSeconds)
	s.OperatorCPUSeconds = sum(s.OperatorCPUSeconds, other.OperatorCPUSeconds)
	if other.FirstFindingSeconds > 0 {
		s.FirstFindingSeconds = min(cmp.Or(s.FirstFindingSeconds, math.Inf(1)), other.FirstFindingSeconds)
	}
	s.Stopped, s.Interrupted = cmp.Or(s.Stopped, other.Stopped), s.Interrupted || other.Interrupted
	s.Selected, s.Misconfigured = s.Selected || other.Selected, cmp.Or(s.Misconfigured, other.Misconfigured)
	s.Lost, s.FromRecording = cmp.Or(s.Lost, other.Lost), s.FromRecording || other.FromRecording
}

// joinCases keeps the lowest id for each field, as a single run does.
func joinCases(a, b map[string]CaseID) map[string]CaseID {
	joined := map[string]CaseID{}
	maps.Copy(joined, a)
	for name, id := range b {
		joined[name] = min(cmp.Or(joined[name], id), id)
	}
	return joined
}

func joinBlocked(a, b Blocked) Blocked {
	a.Addresses = union(a.Addresses, b.Addresses)
	return a
}

func joinChecks(a, b Check) Check {
	reasons := map[string]string{}
	maps.Copy(reasons, b.NotApplicable)
	maps.Copy(reasons, a.NotApplicable)
	if a.Judged+b.Judged > 0 { // it was true of one shard only
		maps.DeleteFunc(reasons, func(_, reason string) bool { return reason == AllVacuous })
	}
	if a.Reason == "" || a.Reason == OtherShard {
		a.Reason = b.Reason
	}
	if a.Reason == OtherShard && len(reasons) > 0 { // that shard has said why
		a.Reason = ""
	}
	a.Judged, a.OfMetadata, a.NotApplicable, a.Named = a.Judged+b.Judged, a.OfMetadata+b.OfMetadata, reasons, a.Named || b.Named
	a.Cases, a.Refused, a.Inconclusive = a.Cases+b.Cases, a.Refused+b.Refused, a.Inconclusive+b.Inconclusive
	return a.withoutNeedlessReason()
}

// moreTelling has little to weigh, since the cases of one field fall to one shard.
func moreTelling(a, b Coverage) Coverage {
	order := []Reach{Untried, NoEffect, Refused, Inconclusive, Effect}
	if a.Reason == OtherShard || slices.Index(order, b.Outcome) > slices.Index(order, a.Outcome) {
		return b
	}
	return a
}
