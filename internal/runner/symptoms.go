package runner

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/finding"
	"github.com/seatrial/seatrial/internal/plan"
)

// announce tells the observer of a symptom that is new.
func (r *Runner) announce(t *task) {
	if t.proof == nil {
		return
	}
	symptom := r.symptomOf(t)
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, known := r.found[symptom.ID]; !known {
		r.found[symptom.ID] = symptom
		// A later case may put any of the user's values in a Secret.
		symptom.Message = r.secrets.MaskInputs(symptom.Message)
		r.observer.Found(symptom)
	}
}

func (r *Runner) findingsSoFar() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(finding.Group(slices.Collect(maps.Values(r.found))))
}

// symptoms has one for each id, as the first case that was confirmed shows it.
func (r *Runner) symptoms() (symptoms []finding.Symptom) {
	showing := slices.DeleteFunc(r.tasks(), func(t *task) bool { return t.violation == nil })
	// An intermittent crash that some case brings about after all is that case's.
	explained := func(t *task) bool {
		return t.violation.Intermittent && slices.ContainsFunc(showing, func(other *task) bool {
			return other.plan.check == t.plan.check && other.showsSameAs(t.judgement) && !other.violation.Intermittent
		})
	}
	for _, first := range showing {
		if first.proof == nil || explained(first) || slices.ContainsFunc(symptoms, func(s finding.Symptom) bool { return s.ID == first.symptomID() }) {
			continue
		}
		symptom := r.symptomOf(first)
		for _, t := range showing {
			if t.symptomID() == symptom.ID {
				r.addCase(&symptom, t)
			}
		}
		symptoms = append(symptoms, symptom)
	}
	return symptoms
}

func (t *task) symptomID() string { return t.plan.idOf(t.violation, t.violation.Symptom) }

// symptomOf is that of a task with a proof. Only the case to replay keeps its secrets, and saving it takes them out.
func (r *Runner) symptomOf(t *task) finding.Symptom {
	of, v, p := t.plan.subject, t.violation, t.proof
	var setup []string
	if !v.Intermittent { // its steps are only where it struck
		setup = of.fieldsSetIn(p.of)
	}
	s := finding.Symptom{
		ID: t.symptomID(), Check: t.plan.check.Name, Severity: v.Severity, Kind: of.Ref.Kind, Message: r.Mask(v.Message), Fix: r.Mask(v.Fix),
		Fields: append([]string{}, setup...), Setup: setup, Steps: r.secrets.MaskAll(of.describe(p.of.Steps)), Objects: []finding.Object{},
		Code: p.code, Log: r.secrets.MaskAll(v.Log), LastError: r.Mask(p.lastError), Status: r.secrets.MaskAll(p.status), Cases: map[string]finding.CaseID{},
		Replay: finding.Replay{
			Sample: of.Ref, Case: p.of, Granted: r.source.granted(), Intermittent: v.Intermittent,
			Run: finding.RunOptions{
				Seed: r.options.Cases.Seed, Deep: r.options.Cases.Deep,
				Quiet: metav1.Duration{Duration: r.options.Quiet}, Patience: metav1.Duration{Duration: cmp.Or(of.simulated, of).confirming.Quiet.Round(time.Millisecond)},
			},
		},
	}
	cause := p.cause
	if fix := t.plan.check.OutsideFix; fix != "" && len(v.Objects) > 0 && !slices.ContainsFunc(v.Objects, func(e check.Evidence) bool { return !e.Ref.IsObserved() }) {
		s.Fix, cause.Fix = fix, fix
	}
	if cause.Name != "" {
		s.Cause = finding.Cause{ID: t.plan.idOf(v, cause.Name), Message: r.Mask(cause.Message), Fix: r.Mask(cause.Fix)}
	}
	for _, evidence := range v.Objects {
		s.Objects = append(s.Objects, r.secrets.maskEvidence(evidence))
	}
	for _, step := range p.timeline {
		step.Requests = slices.Clone(step.Requests)
		for i, request := range step.Requests {
			step.Requests[i].Name, step.Requests[i].Error = r.Mask(request.Name), r.Mask(request.Error)
		}
		s.Timeline = append(s.Timeline, step)
	}
	r.addCase(&s, t)
	return s
}

// addCase has a symptom speak for one more case.
func (r *Runner) addCase(s *finding.Symptom, t *task) {
	name := t.c.Field
	if name == "" || t.violation.AnyField {
		name = finding.NoField
	} else {
		s.Fields, s.Setup = sets.List(sets.New(s.Fields...).Insert(name)), slices.DeleteFunc(s.Setup, func(other string) bool { return other == name })
	}
	if t.job != nil {
		s.Cases[name] = min(cmp.Or(s.Cases[name], t.job.id), t.job.id)
	}
	if t.proof == nil { // only what a confirmation saw is evidence
		return
	}
	s.Keys = sets.List(sets.New(s.Keys...).Insert(r.secrets.MaskAll(t.violation.Keys)...))
	for _, evidence := range t.violation.Objects {
		o := r.secrets.maskEvidence(evidence)
		isShown := slices.ContainsFunc(s.Objects, func(shown finding.Object) bool { return shown.Kind == o.Kind && shown.Name == o.Name })
		if name := o.Kind + " " + o.Name; !isShown && !slices.Contains(s.AlsoOn, name) {
			s.AlsoOn = append(s.AlsoOn, name)
		}
	}
}

// fieldsSetIn are the fields in which a case differs from the sample, if they are few enough to tell anything.
func (s *subject) fieldsSetIn(c check.Case) []string {
	const most = 5
	names := sets.New[string]()
	for _, version := range c.Steps.Resources() {
		for _, path := range field.Changes(s.Sample, version) {
			name := s.FieldAt(path)
			isField := slices.ContainsFunc(s.Plan.Fields, func(f plan.Field) bool { return f.Name == name })
			if isField && (c.Field == "" || !strings.HasPrefix(c.Field, name) && !strings.HasPrefix(name, c.Field)) {
				names.Insert(name)
			}
		}
	}
	if names.Len() > most {
		names.Clear()
	}
	if c.Field != "" && slices.ContainsFunc(c.Steps.Resources(), func(version field.Object) bool { return len(field.Changes(s.Sample, version)) > 0 }) {
		names.Insert(c.Field)
	}
	return sets.List(names)
}

// flaky leaves out what a symptom covers: one crash point may miss what another shows every time, and a crash may strike anywhere.
func (r *Runner) flaky() (all []finding.Flaky) {
	tasks := r.tasks()
	for _, t := range tasks {
		if t.vanished == nil || t.vanished.late || t.neededTrigger || t.outcome > check.Inconclusive || t.lost || len(t.waived) > 0 {
			continue
		}
		v := t.vanished.violation
		flaky := finding.Flaky{Check: t.plan.check.Name, Kind: t.plan.subject.Ref.Kind, Field: t.c.Field, Message: r.Mask(v.Message), Reason: r.Mask(t.reason)}
		covered := (flaky.Field == "" || v.Witnessed) && slices.ContainsFunc(tasks, func(other *task) bool {
			return other.plan.check == t.plan.check && other.showsSameAs(*t.vanished)
		})
		if !covered && !slices.Contains(all, flaky) {
			all = append(all, flaky)
		}
	}
	return all
}

func (r *Runner) waived() (all []finding.Waived) {
	listed := map[finding.Waived]bool{}
	for _, t := range r.tasks() {
		for _, w := range t.waived {
			entry := finding.Waived{
				Waiver: w.Name, Check: t.plan.check.Name, Kind: t.plan.subject.Ref.Kind, Field: t.c.Field, Message: r.Mask(w.message), Evidence: r.Mask(w.Evidence),
			}
			if !listed[entry] {
				listed[entry], all = true, append(all, entry)
			}
		}
	}
	return all
}
