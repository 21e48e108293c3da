package report

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/seatrial/seatrial/internal/campaign"
)

// Merge makes the report that one run would have given, from the parts that [ReadParts] returned.
func Merge(parts []Part) *Report {
	first := parts[0]
	r := &Report{
		Version: formatVersion, Summary: Summary{Seed: first.Summary.Seed, Focus: first.Summary.Focus, Deep: first.Summary.Deep},
		Notes: []string{}, Blocked: []Blocked{}, Checks: []Check{}, Coverage: []Coverage{}, Flaky: []Flaky{},
	}
	var findings []Finding
	for _, part := range parts {
		r.Summary.add(part.Summary)
		r.Notes, r.Flaky = union(r.Notes, part.Notes), union(r.Flaky, part.Flaky)
		r.Blocked = join(r.Blocked, part.Blocked, func(b Blocked) [2]string { return [2]string{b.Kind, b.Name} }, joinBlocked)
		r.Checks = join(r.Checks, part.Checks, func(c Check) string { return c.Name }, joinChecks)
		r.Coverage = join(r.Coverage, part.Coverage, func(c Coverage) [2]string { return [2]string{c.Kind, c.Field} }, moreTelling)
		findings, r.results = append(findings, part.all()...), append(r.results, part.Shard.Results...)
	}
	r.Findings = mergeFindings(findings)
	r.accept(first.Shard.Accept)
	return r
}

// mergeFindings makes one finding of each cause, in the order of a single run.
func mergeFindings(findings []Finding) []Finding {
	merged := join([]Finding{}, findings, func(f Finding) string { return f.ID }, func(a, b Finding) Finding {
		if len(b.Fields) > 0 && (len(a.Fields) == 0 || b.Fields[0] < a.Fields[0]) {
			a.Location = b.Location
		}
		a.Fields, a.AlsoBreaks = union(a.Fields, b.Fields), union(a.AlsoBreaks, b.AlsoBreaks)
		a.Signs, a.FormerIDs = union(a.Signs, b.Signs), union(a.FormerIDs, b.FormerIDs)
		slices.Sort(a.Fields)
		a.Cases = joinCases(a.Cases, b.Cases)
		a.Objects = join(a.Objects, b.Objects, func(o Object) [4]string { return [4]string{o.Kind, o.Namespace, o.Name, o.Path} }, former)
		return a
	})
	symptomOf := func(f *Finding) campaign.Symptom {
		return campaign.Symptom{ID: f.ID, Check: f.Check, Severity: f.Severity, Signs: f.Signs, AlsoBreaks: &f.AlsoBreaks}
	}
	// What a shard folded into a finding follows that into another.
	into := campaign.Fold(each(merged, func(f Finding) campaign.Symptom { return symptomOf(&f) }))
	for _, f := range merged {
		if i := slices.IndexFunc(merged, func(lead Finding) bool { return lead.ID == into[f.ID] }); i >= 0 {
			merged[i].AlsoBreaks = slices.DeleteFunc(union(merged[i].AlsoBreaks, f.AlsoBreaks), func(name string) bool { return name == merged[i].Check })
		}
	}
	merged = campaign.Folded(merged, symptomOf)
	slices.SortFunc(merged, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.Severity, b.Severity), cmp.Compare(a.Check, b.Check), slices.Compare(a.Fields, b.Fields), cmp.Compare(a.ID, b.ID))
	})
	return merged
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
	if other.FirstFindingSeconds > 0 {
		s.FirstFindingSeconds = min(cmp.Or(s.FirstFindingSeconds, math.Inf(1)), other.FirstFindingSeconds)
	}
	s.Stopped, s.Interrupted = cmp.Or(s.Stopped, other.Stopped), s.Interrupted || other.Interrupted
	s.Lost = cmp.Or(s.Lost, other.Lost)
}

// joinCases keeps the lowest id for each field, as a single run does.
func joinCases(a, b map[string]campaign.CaseID) map[string]campaign.CaseID {
	joined := map[string]campaign.CaseID{}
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
		maps.DeleteFunc(reasons, func(_, reason string) bool { return reason == campaign.AllMoot })
	}
	if a.Reason == "" || a.Reason == campaign.Elsewhere {
		a.Reason = b.Reason
	}
	a.Judged, a.OfMetadata, a.NotApplicable, a.Named = a.Judged+b.Judged, a.OfMetadata+b.OfMetadata, reasons, a.Named || b.Named
	a.Cases, a.Refused, a.Inconclusive = a.Cases+b.Cases, a.Refused+b.Refused, a.Inconclusive+b.Inconclusive
	return a.withoutNeedlessReason()
}

// moreTelling has little to weigh, since the cases of one field fall to one shard.
func moreTelling(a, b Coverage) Coverage {
	order := []campaign.Reach{campaign.Untried, campaign.NoEffect, campaign.Refused, campaign.Inconclusive, campaign.Effect}
	if a.Reason == campaign.Elsewhere || slices.Index(order, b.Outcome) > slices.Index(order, a.Outcome) {
		return b
	}
	return a
}

// join returns the items of both lists, with those of one key combined.
func join[T any, Key comparable](list, more []T, keyOf func(T) Key, combine func(a, b T) T) []T {
	joined, places := list[:0:0], map[Key]int{}
	for _, item := range slices.Concat(list, more) {
		if i, seen := places[keyOf(item)]; seen {
			joined[i] = combine(joined[i], item)
		} else {
			places[keyOf(item)], joined = len(joined), append(joined, item)
		}
	}
	return joined
}

func union[T comparable](list, more []T) []T {
	return join(list, more, func(item T) T { return item }, former)
}

func former[T any](a, _ T) T { return a }
