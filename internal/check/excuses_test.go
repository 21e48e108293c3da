package check

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"testing"

	"github.com/seatrial/seatrial/internal/cases"
	"github.com/seatrial/seatrial/internal/trial"
	"github.com/seatrial/seatrial/internal/trial/trialtest"
)

func TestARefusalNeedsNoParticularWords(t *testing.T) {
	for _, condition := range []string{
		"type: Ready, status: 'False', reason: ChangeNotSupported, message: tier is fixed after creation",
		"type: Degraded, status: 'True', reason: TierChangeIgnored, message: recreate the store to change its tier",
	} {
		op := staleAnd(isEdit, says("conditions: [{"+condition+"}]"))
		expect(t, update.Judge(labOf(op, tierEdit.Before, tierEdit), editExperiment(tierEdit)), "refused")
	}
}

func TestAWarningFromBeforeAnEditCountsIfItComesAgain(t *testing.T) {
	for want, warns := range map[string]func(*world) bool{
		"refused: a change of tier is ignored": func(w *world) bool { return w.Spec("tier") != nil },
		"error":                                func(w *world) bool { return w.Spec("tier") == "silver" },
	} {
		lab := labOf(staleAnd(warns, func(w *world) {
			w.Put("Event e", "type: Warning, reason: ImmutableField, message: a change of tier is ignored, count: ?", w.Index)
		}), store("tier: null"))
		expect(t, update.Judge(lab, editExperiment(tierEdit)), want)
	}
}

func TestAFieldThatIsDescribedAsFixedMayBeIgnored(t *testing.T) {
	for want, op := range map[string]operator{
		"refused: its description":    stale,
		"error: rejects the operator": staleAnd(isEdit, func(w *world) { w.Invalid("Service web", "field is immutable") }),
	} {
		lab := labOf(op, tierEdit.Before, tierEdit)
		lab.Plan.Fields = []cases.Field{{Name: tierEdit.Field, Fixed: true}}
		expect(t, update.Judge(lab, editExperiment(tierEdit)), want)
	}
}

func TestAnUpgradeMayKeepAnOldSelector(t *testing.T) {
	lab := labOf(func(w *world) {
		app := "new"
		if w.Previous {
			app = "old"
		}
		if kept, exists := w.Field("Deployment web", "spec.selector.matchLabels.app").(string); exists {
			app = kept
		}
		w.Put("Deployment web", "spec: {selector: {matchLabels: {app: ?}}, template: {spec: {containers: [{name: a, image: a}]}}}", app)
	}, store(""))
	lab.HasPrevious = true
	experiments, _ := upgrade.Plan(lab)
	expect(t, upgrade.Judge(lab, experiments[0]), "pass")
}

func TestTheCauseOfAPanicLeavesOutTheInput(t *testing.T) {
	cause := func(input string) string {
		found, _ := panicIn(&trial.Recording{Steps: []trial.StepRecord{{Log: []string{"panic: cannot parse '" + input + "': bad", "main.f()", "\t/a.go:1"}}}})
		return found.cause()
	}
	if a, b := cause("size-bcdfg"), cause("size-hjkmn"); a != b || a != "main.f cannot parse" {
		t.Errorf("the causes are %q and %q", a, b)
	}
}

func TestAnotherEditOfTheFieldShowsThatADialIsNoObstacle(t *testing.T) {
	set, remove := editOf("spec.tier", "", "tier: gold"), editOf("spec.tier", "tier: gold", "")
	onlyAdds := func(w *world) {
		if w.PutOnce("Service web", ""); isGold(w) {
			follows(w)
		}
		dials(w)
	}
	for want, planned := range map[string][]cases.Edit{"error: stays": {set, remove}, "blocked": {remove}} {
		lab := labOf(onlyAdds, set.Before, planned...)
		lab.Controls = nil
		expect(t, update.Judge(lab, editExperiment(remove)), want)
	}
}

func TestEditsAreTriedInOrderAndInGrowingBatches(t *testing.T) {
	var edits, tried []cases.Edit
	for i := range 30 {
		edits = append(edits, editOf(fmt.Sprint("spec.f", i), "", "tier: gold"))
	}
	var batches []int
	lab := labOf(follows, store(""))
	record := lab.Quick
	lab.Quick = func(all ...trial.Case) []*trial.Recording {
		batches = append(batches, len(all))
		return record(all...)
	}
	for edit := range lab.tryEdits(edits) {
		tried = append(tried, edit)
	}
	if !reflect.DeepEqual(tried, edits) || !slices.Equal(batches, []int{4, 8, 16, 2}) {
		t.Errorf("it tried %d of %d edits, in batches of %v", len(tried), len(edits), batches)
	}
}

func TestALabelThatGetsPastADialSaysNothingOfTheSpec(t *testing.T) {
	size := editOf("spec.size", "tier: silver, size: 1Gi", "tier: silver, size: 2Gi")
	for want, follows := range map[string]string{
		"blocked":              "metadata: {labels: {tier: ?}}, spec: {resources: {requests: {storage: ?}}}",
		"error: never reaches": "spec: {volumeAttributesClassName: ?, resources: {requests: {storage: ?}}}",
	} {
		lab := labOf(func(w *world) {
			storage := cmp.Or(w.Field("PersistentVolumeClaim data", "spec.resources.requests.storage"), w.Spec("size"), any("1Gi"))
			w.Sync("PersistentVolumeClaim data", follows, w.Spec("tier"), storage)
			dials(w)
		}, size.Before, size, tierEdit)
		expect(t, update.Judge(lab, editExperiment(size)), want)
	}
}

func TestAMarkFromTheEditItselfSaysNothingOfTheSpec(t *testing.T) {
	size := editOf("spec.size", "tier: silver, size: 1Gi", "tier: silver, size: 2Gi")
	for want, class := range map[string]func(*world) any{
		"blocked":              func(*world) any { return "fast" },
		"error: never reaches": func(w *world) any { return w.Spec("tier") },
	} {
		lab := labOf(func(w *world) {
			asked := cmp.Or(w.Spec("size"), any("1Gi"))
			w.Sync("PersistentVolumeClaim data", "metadata: {labels: {asked: ?}}, spec: {volumeAttributesClassName: ?, resources: {requests: {storage: ?}}}",
				asked, class(w), cmp.Or(w.Field("PersistentVolumeClaim data", "spec.resources.requests.storage"), asked))
			dials(w)
		}, size.Before, size, tierEdit)
		expect(t, update.Judge(lab, editExperiment(size)), want)
	}
}

func TestAnUpdateIsComparedWithTheVersionJustBefore(t *testing.T) {
	version := func(writer trial.Client, body string) trial.Version {
		return trial.Version{Ref: trial.Ref{Kind: "Service", Name: "web"}, Writer: writer, Object: trialtest.JSON(trialtest.Object("Service web", body))}
	}
	const made, tampered = "spec: {type: ClusterIP}", "spec: {type: NodePort}"
	for written, content := range map[string]bool{
		made: true,
		"metadata: {labels: {a: b}}, " + tampered:                            false,
		"metadata: {deletionTimestamp: '2020-01-01T00:00:00Z'}, " + tampered: true,
	} {
		recording := &trial.Recording{Steps: []trial.StepRecord{
			{Versions: []trial.Version{version(trial.Operator, made)}},
			{Versions: []trial.Version{version(trial.User, tampered), version(trial.Operator, written)}},
		}}
		if updates := operatorUpdates(recording, 1); len(updates) != 1 || updates[0].content != content {
			t.Errorf("%s gives %+v", written, updates)
		}
	}
}

func TestARequestIsAboutOnlyItsOwnKind(t *testing.T) {
	plurals := map[string]string{
		"Role": "roles", "RoleBinding": "rolebindings", "Service": "services", "ServiceAccount": "serviceaccounts",
		"Endpoints": "endpoints", "Ingress": "ingresses", "NetworkPolicy": "networkpolicies", "Gateway": "gateways", "Redis": "redis",
	}
	for kind := range plurals {
		for other, resource := range plurals {
			if got := isAbout(trial.Request{Resource: resource, Name: "a"}, trial.Ref{Kind: kind, Name: "a"}); got != (kind == other) {
				t.Errorf("a request for %s is about a %s: %v", resource, kind, got)
			}
		}
	}
}
