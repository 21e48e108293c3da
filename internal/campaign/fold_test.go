package campaign

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/trial"
	"github.com/seatrial/seatrial/internal/trial/trialtest"
)

// symptom has each letter of signs as one.
func symptom(id string, severity check.Severity, signs string) Symptom {
	name, _, _ := strings.Cut(id, "-")
	return Symptom{ID: id, Check: name, Severity: severity, Signs: strings.Split(signs, "")}
}

func TestFold(t *testing.T) {
	const bad, mild = check.Error, check.Warning
	for name, test := range map[string]struct {
		symptoms []Symptom
		want     map[string]string
	}{
		"the first check stands":   {[]Symptom{symptom("drift-1", bad, "a"), symptom("update-1", bad, "a")}, map[string]string{"drift-1": "update-1"}},
		"a part":                   {[]Symptom{symptom("update-1", bad, "ab"), symptom("restart-1", bad, "b")}, map[string]string{"restart-1": "update-1"}},
		"a warning hides no error": {[]Symptom{symptom("update-1", mild, "a"), symptom("drift-1", bad, "a")}, map[string]string{"update-1": "drift-1"}},
		"an overlap":               {[]Symptom{symptom("update-1", bad, "ab"), symptom("drift-1", bad, "bc")}, nil},
		"one check":                {[]Symptom{symptom("drift-1", bad, "a"), symptom("drift-2", bad, "a")}, nil},
		"no signs":                 {[]Symptom{symptom("update-1", bad, "a"), symptom("rbac-1", bad, "")}, nil},
	} {
		if got := Fold(test.symptoms); !maps.Equal(got, test.want) {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
}

func TestFoldLosesNothingInAnyOrder(t *testing.T) {
	random, folds := rand.New(rand.NewPCG(1, 2)), 0
	for range 300 {
		var symptoms []Symptom
		byID := map[string]Symptom{}
		for i := range random.IntN(8) {
			from := random.IntN(3)
			s := symptom(fmt.Sprint(check.All()[random.IntN(4)].Name, "-", i), []check.Severity{check.Error, check.Warning}[random.IntN(2)], "abcd"[from:from+random.IntN(3)])
			symptoms, byID[s.ID] = append(symptoms, s), s
		}
		into := Fold(symptoms)
		folds += len(into)
		for id, leadID := range into {
			s, lead := byID[id], byID[leadID]
			lost := slices.ContainsFunc(s.Signs, func(sign string) bool { return !slices.Contains(lead.Signs, sign) })
			if lost || into[leadID] != "" || s.Severity == check.Error && lead.Severity != check.Error {
				t.Fatalf("%v goes into %v, among %v", s, lead, symptoms)
			}
		}
		random.Shuffle(len(symptoms), func(i, j int) { symptoms[i], symptoms[j] = symptoms[j], symptoms[i] })
		if again := Fold(symptoms); !maps.Equal(again, into) {
			t.Fatalf("%v gives %v, and in another order %v", symptoms, again, into)
		}
	}
	if folds == 0 {
		t.Error("nothing was ever folded")
	}
}

func TestOneCauseThatTripsTwoChecksIsOneFinding(t *testing.T) {
	finding := onlyFinding(t, run(t, campaignOf(Options{Checks: must(check.Named("update", "drift"))}, "tier"), func(w *world, _ trial.Pace) {
		if w.Get("ConfigMap c") == nil {
			w.Put("ConfigMap c", "data: {tier: ?}", fmt.Sprint(w.Spec("tier")))
		}
	}))
	if finding.Check != "update" || !slices.Equal(finding.AlsoBreaks, []string{"drift"}) {
		t.Errorf("got %+v", finding)
	}
}

func TestChurnAfterTheSampleAndAfterAnEditIsOneFinding(t *testing.T) {
	result := run(t, campaignOf(Options{Checks: must(check.Named("churn"))}, "tier"), func(w *world, pace trial.Pace) {
		correct(w, pace)
		w.Sync("ConfigMap c", "data: {at: ?}", fmt.Sprint(w.Index))
	})
	onlyFinding(t, result)
}

func TestACrashThatLosesALabelIsNoPartOfALabelThatIsStale(t *testing.T) {
	result := run(t, campaignOf(Options{Checks: must(check.Named("update", "restart"))}, "tier"), func(w *world, _ trial.Pace) {
		if w.Get("Store shop") != nil && w.Get("Service web") == nil {
			w.Own("Store shop", "Service web", "metadata: {labels: {tier: ?}}", w.Spec("tier"))
			w.Sync("Service web", "metadata: {labels: {registered: 'yes'}}")
		}
	})
	if len(result.Findings) != 2 {
		t.Errorf("got %s", trialtest.JSON(result.Findings))
	}
}

func TestKeysThatAreNeverRemovedAreOneFinding(t *testing.T) {
	finding := onlyFinding(t, run(t, campaignOf(Options{}, "tier", "team"), func(w *world, _ trial.Pace) {
		merge := func(child, part, name string) {
			if w.Sync(child, ""); w.Spec(name) != nil {
				w.Sync(child, "metadata: {"+part+": {?: ?}}", name, w.Spec(name))
			}
		}
		merge("Service web", "labels", "tier")
		merge("ConfigMap c", "annotations", "team")
	}))
	if len(finding.Fields) != 2 || len(finding.Objects) != 2 {
		t.Errorf("got %+v", finding)
	}
}
