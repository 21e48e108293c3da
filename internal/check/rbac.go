package check

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/internal/trial"
)

var rbac = &Check{
	Name:    "rbac",
	Passive: true,
	Lends:   true,
	Edits:   true,
	Promise: "The role it ships with allows every request it makes.",
	Doc: `The operator runs under the ServiceAccount of its manifests, and every request
that its role forbids is reported with the rule to add, whichever check caused it.
One that the operator shrugs off, and a denied access review, are warnings. The
other checks go on with the missing permission lent, so it hides nothing.

The bug: new code reads a new kind, and the role was not generated again. Run from
a laptop as cluster-admin it works. In a cluster the client's cache waits for ever
for a list that is forbidden, and so does the reconcile.

    r.Get(ctx, key, &policyv1.PodDisruptionBudget{}) // needs list and watch too

The fix: add the rule, or its +kubebuilder:rbac marker, in the Helm chart too.`,
	Plan: func(lab Lab) ([]Experiment, string) {
		if lab.Unrestricted {
			return nil, "the manifests have no Deployment, so the operator runs under no role of its own"
		}
		// A cache lists a kind once in a process's life, so only a new process shows it.
		life := trial.Case{apply(lab.Sample), {Verb: trial.Prod, Means: trial.Restart}, {Verb: trial.Delete, Target: &lab.Ref}}
		return append([]Experiment{{Steps: life}}, editExperiments(lab.Plan.Edits)...), ""
	},
	Review: reviewRBAC,
	Judge:  judgeRBAC,
}

// forbidden is the question about one permission. The planned cases only look for such.
const forbidden Aspect = "forbidden"

// denialsIn leaves out those of a previous release.
func denialsIn(steps trial.Case, recording *trial.Recording) (denials []denial) {
	upgrade := slices.IndexFunc(steps, func(step trial.Step) bool { return step.Verb == trial.Upgrade })
	for i := max(0, upgrade); i < len(recording.Steps); i++ {
		for _, d := range recording.Steps[i].Denials {
			denials = append(denials, denial{d, recording.Steps[i], i})
		}
	}
	return denials
}

type denial struct {
	trial.Denial
	step  trial.StepRecord
	index int
}

var errorLevel = regexp.MustCompile(`Reconciler error|(?i:failed to (list|watch))|^E\d{4} |(?i:level"?[=:] ?"?(error|fatal))|\bERROR\b`)

// harms tells what the operator needs from a probe that it shrugs off.
func (d denial) harms() bool {
	mentions := func(text string) bool {
		return strings.Contains(strings.ToLower(text), "forbidden") && strings.Contains(text, d.Resource)
	}
	complains := slices.ContainsFunc(logLines(errorLevel, d.step), mentions) ||
		slices.ContainsFunc(d.step.Versions, func(v trial.Version) bool {
			return v.Writer == trial.Operator && v.Status && mentions(string(v.Object))
		})
	return !d.Asked && (d.Lent || d.Verb == "watch" || complains)
}

// Needed returns the permissions without which the operator could not do its work in a case.
func Needed(steps trial.Case, recording *trial.Recording) (permissions []string) {
	for _, d := range denialsIn(steps, recording) {
		if !slices.Contains(permissions, d.Permission()) && d.harms() {
			permissions = append(permissions, d.Permission())
		}
	}
	return permissions
}

func reviewRBAC(lab Lab, seen Seen) (experiments []Experiment) {
	isPlain := func(steps trial.Case) bool {
		return !slices.ContainsFunc(steps, func(step trial.Step) bool {
			return step.Fault != nil || step.Verb == trial.Apply && !reflect.DeepEqual(step, apply(lab.Sample))
		})
	}
	byPermission, wholeCase := map[string]*Experiment{}, map[string]trial.Case{}
	for steps, recording := range seen {
		for _, d := range denialsIn(steps, recording) {
			e := byPermission[d.Permission()]
			if e == nil {
				e = &Experiment{Aspect: forbidden, About: d.Permission(), Steps: steps[:d.index+1]}
				byPermission[e.About], wholeCase[e.About] = e, steps
			} else if !isPlain(e.Steps) && isPlain(steps[:d.index+1]) {
				e.Steps, wholeCase[e.About] = steps[:d.index+1], steps
			}
			e.Verbs = withVerb(e.Verbs, d.Verb)
		}
	}
	for _, permission := range sortedKeys(byPermission) {
		e := *byPermission[permission]
		// A cache lists once in a process, and another case that begins alike may have had a warm one.
		if !slices.ContainsFunc(denialsIn(e.Steps, lab.Quick(e.Steps)[0]), func(d denial) bool { return d.Permission() == permission }) {
			e.Steps = wholeCase[permission]
		}
		experiments = append(experiments, e)
	}
	return experiments
}

func withVerb(verbs []string, verb string) []string {
	if verbs = append(verbs, verb); verb == "list" || verb == "watch" { // a cache needs both
		verbs = append(verbs, "list", "watch")
	}
	slices.Sort(verbs)
	return slices.Compact(verbs)
}

func judgeRBAC(lab Lab, e Experiment) Verdict {
	steps := slices.Clone(e.Steps)
	steps[0].OwnRole = lab.confirming()
	recording := lab.record(steps)
	denials := denialsIn(steps, recording)
	if e.Aspect == forbidden {
		denials = slices.DeleteFunc(denials, func(d denial) bool { return d.Permission() != e.About })
	}
	if len(denials) == 0 && lab.confirming() && len(Needed(steps, recording)) > 0 { // another missing rule stops it sooner
		recording = lab.record(e.Steps)
		denials = slices.DeleteFunc(denialsIn(steps, recording), func(d denial) bool { return d.Permission() != e.About })
	}
	if len(denials) == 0 {
		if verdict, bad := unusable(recording); bad {
			return verdict
		}
		return Verdict{Outcome: Pass, Effect: lab.hasEffect(e, recording)}
	}
	if e.Aspect != forbidden { // the review follows it up
		return Verdict{}
	}

	harmful := slices.IndexFunc(denials, denial.harms)
	lead, verbs := denials[max(0, harmful)], slices.Clone(e.Verbs)
	for _, d := range denials {
		verbs = withVerb(verbs, d.Verb)
	}
	s := Suspicion{
		Cause: e.About, Severity: Error, AnyField: true, Witnessed: true, Scene: steps,
		Objects: []Evidence{{Ref: trial.Ref{Kind: e.About, Namespace: lead.Namespace, Name: lead.Name}, Path: lead.Verb, Want: "(allowed)", Got: "(forbidden)"}},
		Message: fmt.Sprintf("The operator's role does not let it %s %s.", lead.Verb, e.About),
		Fix:     "Add this to its role:\n" + rulesFor(lead.Denial, verbs),
		Log:     []string{lead.Error},
	}
	switch {
	case lead.Asked:
		s.Severity, s.Message = Warning, fmt.Sprintf("The operator asks whether it may %s %s, and its role says no.", lead.Verb, e.About)
	case harmful < 0:
		s.Severity, s.Message = Warning, s.Message+" It goes on without."
	case ungranted.MatchString(lead.Error):
		s.Message = fmt.Sprintf("The operator may not %s %s, since that would grant more than its own role has.", lead.Verb, e.About)
	}
	return suspect(s)
}

// ungranted is a rule in the API server's refusal of an escalation.
var (
	ungranted  = regexp.MustCompile(`\{APIGroups:\[(.*?)\], Resources:\[(.*?)\],.*?Verbs:\[(.*?)\]\}`)
	quotedWord = regexp.MustCompile(`"[^"]*"`)
)

func rulesFor(d trial.Denial, verbs []string) string {
	words := func(list string) (all []string) {
		for _, word := range quotedWord.FindAllString(list, -1) {
			all = append(all, strings.Trim(word, `"`))
		}
		return all
	}
	var rules []rbacv1.PolicyRule
	for _, match := range ungranted.FindAllStringSubmatch(d.Error, -1) {
		rules = append(rules, rbacv1.PolicyRule{APIGroups: words(match[1]), Resources: words(match[2]), Verbs: words(match[3])})
	}
	switch {
	case len(rules) > 0:
	case d.Resource == "":
		rules = []rbacv1.PolicyRule{{NonResourceURLs: []string{d.Name}, Verbs: verbs}}
	default:
		rules = []rbacv1.PolicyRule{{APIGroups: []string{d.Group}, Resources: []string{strings.TrimSuffix(d.Resource+"/"+d.Subresource, "/")}, Verbs: verbs}}
	}
	encoded, _ := yaml.Marshal(rules) // strings cannot fail
	return strings.TrimSpace(string(encoded))
}
