package runner

import (
	"maps"
	"slices"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/finding"
	"github.com/seatrial/seatrial/internal/recording"
	"github.com/seatrial/seatrial/internal/secret"
	"github.com/seatrial/seatrial/internal/trace"
)

// SaveRecording writes every trace of a run that had [Options.Record], with a pseudonym for each secret.
func (r *Runner) SaveRecording(dir string) error {
	s, pseudonyms := r.source.(*store), r.secrets.Pseudonyms()
	index := recording.Index{
		Cases: r.options.Cases, Live: r.options.Live, Quiet: r.options.Quiet, Patience: r.options.Patience, Shard: r.options.Shard.Index, Shards: r.options.Shard.Count, Dealt: r.dealt,
		Code: r.code.Map, Granted: s.granted(), Spent: s.spent(), Stopped: r.stopped, Interrupted: r.interrupted, Unaffected: r.unaffected.Load(),
	}
	for _, chk := range r.options.Checks {
		index.Checks = append(index.Checks, chk.Name)
	}
	for _, of := range r.subjects {
		ids, err := of.idsUnder(pseudonyms)
		if err != nil {
			return err
		}
		// A word of the API gets a pseudonym only under its field's name, so a list must not have it.
		secretValues := slices.DeleteFunc(r.secrets.in(of.Sample), func(value string) bool { return pseudonyms.Text(value) == value })
		index.Samples = append(index.Samples, recording.Sample{
			Ref: of.Ref, Object: of.Sample, Plan: of.Plan, Controls: of.Controls, Strategies: of.Strategies, Invariants: of.Invariants, Scenarios: of.Scenarios,
			HasPrevious: of.HasPrevious, Unrestricted: of.Unrestricted, SecretValues: secretValues, CaseIDs: ids, Variants: of.variants, Outages: slices.Concat(s.reviewed[of], s.reviewed[of.live]),
		})
	}
	for _, t := range r.tasks() {
		if r.stopped != "" && t.decided {
			index.Judged = append(index.Judged, t.inRecording())
		}
	}

	var packed []packedTrace
	add := func(entry recording.Entry, t packedTrace) {
		index.Traces, packed = append(index.Traces, entry), append(packed, t)
	}
	for _, asked := range s.asked {
		add(recording.Entry{Sample: asked.of.Ref, Steps: asked.steps, Ask: asked.Ask}, asked.packed)
	}
	serves, reviewed := map[*entry][]int{}, map[*entry][]int{}
	for _, e := range s.entries {
		if e.packed != nil {
			serves[e.entry] = append(serves[e.entry], e.length)
		}
		if e.reviewed {
			reviewed[e.entry] = append(reviewed[e.entry], e.length)
		}
	}
	for _, e := range simplestFirst(slices.Collect(maps.Keys(serves)), func(e *entry) string { return e.of.rank(e.steps) }) {
		slices.Sort(serves[e])
		slices.Sort(reviewed[e])
		add(recording.Entry{Sample: e.of.Ref, Steps: e.steps, Serves: serves[e], Reviewed: reviewed[e]}, e.packed)
	}
	return recording.Write(dir, index, func(i int) *trace.Trace { return packed[i].unpack() }, pseudonyms)
}

func (t *task) inRecording() recording.Judged {
	return recording.Judged{Check: t.plan.check.Name, Field: t.c.Field, ID: t.job.id}
}

// idsUnder is [recording.Sample.CaseIDs].
func (s *subject) idsUnder(pseudonyms *secret.Pseudonyms) (map[finding.CaseID]finding.CaseID, error) {
	ids := map[finding.CaseID]finding.CaseID{}
	for _, value := range s.identified.Range {
		c := value.(check.Case)
		masked, err := recording.CaseUnder(pseudonyms, c)
		if err != nil {
			return nil, err
		}
		if live, recorded := idOfCase(s.Ref, c, s.secretValues), idOfCase(s.Ref, masked, nil); live != recorded {
			ids[recorded] = live
		}
	}
	return ids, nil
}
