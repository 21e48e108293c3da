package runner

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/finding"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/secret"
	"github.com/seatrial/seatrial/internal/trace"
)

// secrets adds to a project's what the traces show.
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
		s.addSample(sample.Ref, sample.Object)
		for _, example := range sample.Examples {
			s.addSample(sample.Ref, example)
		}
		documents := slices.Concat(sample.Before, sample.After)
		for _, own := range sample.Scenarios {
			for _, step := range own.Case.Steps {
				if own.Case.Check == "" {
					documents = slices.Concat(documents, step.Objects, step.Others)
				}
			}
		}
		for _, value := range valuesIn(documents) {
			s.given[value] = true
		}
	}
	return s
}

func (s secrets) addSample(ref scenario.Ref, sample field.Object) {
	for _, leaf := range field.Leaves(sample) {
		s.given[secret.Text(leaf)] = true
	}
	// A Secret often repeats the name of the application, and that is mostly a part of the API group.
	group := ref.GroupKind().Group
	for start := range group {
		for end := start + 1; end <= len(group); end++ {
			s.Spare(group[start:end])
		}
	}
}

// spareFields keeps spec.password readable where "password" is the password.
func (s secrets) spareFields(of *subject) {
	for _, f := range of.Plan.Fields {
		s.Spare(f.Name)
	}
}

func (s secrets) learn(steps scenario.Scenario, t *trace.Trace) {
	for _, step := range steps {
		s.spareMadeUp(step)
	}
	for _, object := range t.Secrets {
		s.AddSecret(object)
	}
	for _, step := range t.Steps {
		for _, version := range step.Versions {
			if !trace.IsChatter(version.Ref.Kind) && !version.Ref.IsObserved() {
				s.Spare(version.Ref.Name, version.Ref.Namespace)
			}
			if version.Ref.Kind == "Secret" {
				s.AddSecret(version.Object)
			}
		}
		if len(step.Observed) > 0 {
			s.AddCredentials(field.Decode(field.Encode(field.Object{"observed": step.Observed})))
		}
	}
}

func (s secrets) spareMadeUp(step scenario.Step) {
	// The key of a stand-in opens nothing, but would set off a scanner of CI logs.
	documents := slices.DeleteFunc(slices.Clone(step.Objects), func(object json.RawMessage) bool { return strings.Contains(string(object), `"kind":"Secret"`) })
	s.Spare(slices.DeleteFunc(valuesIn(documents), func(value string) bool { return s.given[value] })...)
	if len(step.Patches) > 0 { // the rest of a patch may be copied from the child
		s.Spare(scenario.Tampered)
	}
}

func valuesIn(documents []json.RawMessage) (values []string) {
	for _, document := range documents {
		for _, leaf := range field.Leaves(field.Decode(document)) {
			values = append(values, secret.Text(leaf))
		}
	}
	return values
}

// Mask replaces the secrets known so far.
func (r *Runner) Mask(text string) string { return r.secrets.Mask(text) }

// in returns the values of a resource that are or hold a secret.
func (s secrets) in(resource field.Object) (values []string) {
	for _, leaf := range field.Leaves(resource) {
		if text, isText := leaf.(string); isText && s.Mask(text) != text {
			values = append(values, text)
		}
	}
	return values
}

func (s secrets) maskEvidence(e check.Evidence) finding.Object {
	file, inner, isInner := strings.Cut(e.Path, " > ")
	inSecret := e.Ref.Kind == "Secret" && strings.HasPrefix(e.Path, "data")
	mask := func(value any) any {
		if value != nil && (inSecret || isInner && s.HasSetting(inner, secret.Text(value))) {
			return secret.Masked
		}
		return s.MaskValue(value)
	}
	if inSecret { // a path into a file quotes its lines
		e.Path = file
	}
	return finding.Object{Kind: e.Ref.Kind, Namespace: e.Ref.Namespace, Name: s.Mask(e.Ref.Name), Path: s.Mask(e.Path), Want: mask(e.Want), Got: mask(e.Got)}
}
