package campaign

import (
	"encoding/json"
	"slices"
	"strings"

	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/secret"
	"github.com/seatrial/seatrial/internal/trial"
)

// secrets adds to a project's what the recordings show.
type secrets struct {
	*secret.Set
	// given are the values of the samples. Any other value in a step was made up, and is no secret wherever it ends up.
	given map[string]bool
}

func secretsOf(p *project.Project) secrets {
	s := secrets{p.Secrets(), map[string]bool{}}
	s.Spare(standInValue)
	for _, value := range standInLogin {
		s.Spare(value)
	}
	for _, sample := range p.Samples {
		for _, leaf := range field.Leaves(sample.Object) {
			s.given[secret.Text(leaf)] = true
		}
		for _, value := range valuesIn(slices.Concat(sample.Before, sample.After)) {
			s.given[value] = true
		}
		// A Secret often repeats the name of the application, and that is mostly a part of the API group.
		group := sample.Ref.GroupKind().Group
		for start := range group {
			for end := start + 1; end <= len(group); end++ {
				s.Spare(group[start:end])
			}
		}
	}
	return s
}

// spareFields keeps spec.password readable where "password" is the password.
func (s secrets) spareFields(of *subject) {
	for _, f := range of.Plan.Fields {
		s.Spare(f.Name)
	}
}

func (s secrets) learn(order trial.Order, recording *trial.Recording) {
	for _, step := range order.Case {
		s.spareMadeUp(step)
	}
	for _, object := range recording.Secrets {
		s.AddSecret(object)
	}
	for _, step := range recording.Steps {
		for _, version := range step.Versions {
			if !trial.IsChatter(version.Ref.Kind) {
				s.Spare(version.Ref.Name, version.Ref.Namespace)
			}
			if version.Ref.Kind == "Secret" {
				s.AddSecret(version.Object)
			}
		}
	}
}

func (s secrets) spareMadeUp(step trial.Step) {
	// The key of a stand-in opens nothing, but would set off a scanner of CI logs.
	documents := slices.DeleteFunc(slices.Clone(step.Objects), func(object json.RawMessage) bool { return strings.Contains(string(object), `"kind":"Secret"`) })
	s.Spare(slices.DeleteFunc(valuesIn(documents), func(value string) bool { return s.given[value] })...)
	if step.Verb == trial.Tamper { // the rest of a patch may be copied from the child
		s.Spare(check.Tampered)
	}
}

func valuesIn(documents []json.RawMessage) (values []string) {
	for _, document := range documents {
		var object field.Object
		_ = utiljson.Unmarshal(document, &object) // what is no object has no values
		for _, leaf := range field.Leaves(object) {
			values = append(values, secret.Text(leaf))
		}
	}
	return values
}

// Mask replaces the secrets known so far.
func (c *Campaign) Mask(text string) string { return c.store.secrets.Mask(text) }

func (c *Campaign) maskAll(texts []string) []string { return c.store.secrets.MaskAll(texts) }

func (c *Campaign) maskEvidence(e check.Evidence) check.Evidence {
	file, inner, isInner := strings.Cut(e.Path, " > ")
	inSecret := e.Ref.Kind == "Secret" && strings.HasPrefix(e.Path, "data")
	mask := func(value any) any {
		if value != nil && (inSecret || isInner && c.store.secrets.HasSetting(inner, secret.Text(value))) {
			return secret.Masked
		}
		return c.store.secrets.MaskValue(value)
	}
	if inSecret { // a path into a file quotes its lines
		e.Path = file
	}
	e.Ref.Name, e.Path, e.Want, e.Got = c.Mask(e.Ref.Name), c.Mask(e.Path), mask(e.Want), mask(e.Got)
	return e
}

// maskResult masks every text once more, since a value may have reached a Secret only after it was quoted.
func (c *Campaign) maskResult(r *Result) *Result {
	for _, f := range r.Findings {
		c.maskFinding(f)
	}
	for i := range r.Flaky {
		r.Flaky[i].Message, r.Flaky[i].Reason = c.Mask(r.Flaky[i].Message), c.Mask(r.Flaky[i].Reason)
	}
	for i := range r.Coverage {
		r.Coverage[i].Reason, r.Coverage[i].BlockedOn = c.Mask(r.Coverage[i].Reason), c.Mask(r.Coverage[i].BlockedOn)
	}
	for i := range r.Results {
		r.Results[i].Reason = c.Mask(r.Results[i].Reason)
	}
	for name, tally := range r.Tallies {
		tally.Reason = c.Mask(tally.Reason)
		r.Tallies[name] = tally
	}
	for i := range r.Skipped {
		r.Skipped[i].Reason = c.Mask(r.Skipped[i].Reason)
	}
	for i := range r.Blocked {
		r.Blocked[i].Addresses = c.maskAll(r.Blocked[i].Addresses)
	}
	r.Notes, r.Lost = c.maskAll(r.Notes), c.Mask(r.Lost)
	return r
}

// maskFinding leaves the experiment as it was run. Saving it takes the secrets out.
func (c *Campaign) maskFinding(f *Finding) {
	if f == nil {
		return
	}
	f.Message, f.Fix, f.Log, f.Steps, f.Signs = c.Mask(f.Message), c.Mask(f.Fix), c.maskAll(f.Log), c.maskAll(f.Steps), c.maskAll(f.Signs)
	for i, evidence := range f.Objects {
		f.Objects[i] = c.maskEvidence(evidence)
	}
	for _, step := range f.Timeline {
		for i, request := range step.Requests {
			step.Requests[i].Name, step.Requests[i].Error = c.Mask(request.Name), c.Mask(request.Error)
		}
	}
}

// A maskedObserver hears of a finding with the user's values masked, since a later case may put any of them in a Secret.
type maskedObserver struct {
	Observer
	secrets secrets
}

func (o maskedObserver) Found(f *Finding) {
	shown := *f
	shown.Message = o.secrets.MaskInputs(f.Message)
	o.Observer.Found(&shown)
}
