package check

import "testing"

func TestUpgrade(t *testing.T) {
	const (
		unlabelled = "data: {tier: ?}"
		labelled   = "metadata: {labels: {managed-by: shop}}, data: {tier: ?}"
	)
	config := func(body string) operator { return func(w *world) { w.Put("ConfigMap c", body, w.Spec("tier")) } }
	once := func(w *world) { w.PutOnce("ConfigMap c", labelled, w.Spec("tier")) }
	pods := func(version string) operator {
		return func(w *world) {
			w.Put("Deployment web", "spec: {template: {metadata: {labels: {version: ?}}, spec: {containers: [{name: a, image: a}]}}}", version)
		}
	}
	for _, test := range []struct {
		name              string
		previous, current operator
		managed, restarts string
	}{
		{"the same release", pods("1"), pods("1"), "pass", "pass"},
		{"adopts an older child", config(unlabelled), config(labelled), "pass", "pass"},
		{"manages only what has the new label", config(unlabelled), func(w *world) {
			if w.Get("ConfigMap c") == nil || w.Field("ConfigMap c", "metadata.labels.managed-by") != nil {
				config(labelled)(w)
			}
		}, "error: release notes:\nkubectl label configmap c managed-by=shop", "pass"},
		{"repairs nothing in a fresh install either", once, once, "pass", "pass"},
		{"only a label is missing", config(unlabelled), once, "warning: metadata.labels of the ConfigMap c is not as in a fresh install", "pass"},
		{"leaves an orphan", follows, config(labelled), "error: The Service web, made by the previous release, is left as an orphan", "pass"},
		{"leaves a claim", func(w *world) { w.Put("PersistentVolumeClaim data", "") }, config(labelled), "pass", "pass"},
		{"changes a selector", pods("1"), func(w *world) {
			if w.Field("Deployment web", "spec.template.metadata.labels.version") == "1" {
				w.Invalid("Deployment web", `Deployment "web" is invalid: spec.selector: field is immutable`)
			} else {
				pods("2")(w)
			}
		}, "error: rejects the new release's update", "pass"},
		{"restarts pods", pods("1"), pods("2"), "pass", "warning: labels.version: want 1, got 2"},
		{"panics on an older child", follows, func(w *world) {
			if once(w); w.Get("Service web") != nil {
				w.Log("panic: no label")
			}
		}, "error: panics on what the previous one left: no label", "inconclusive"},
		{"waits for its application", config(unlabelled), func(w *world) { once(w); dials(w) }, "blocked: shop-client:2181", "pass"},
		{"the previous release makes nothing", func(*world) {}, once, "inconclusive", "inconclusive"},
	} {
		t.Run(test.name, func(t *testing.T) {
			lab := labOf(func(w *world) {
				if w.Previous {
					test.previous(w)
				} else {
					test.current(w)
				}
			}, tierEdit.Before, tierEdit)
			lab.HasPrevious = true
			experiments, _ := upgrade.Plan(lab)
			expect(t, upgrade.Judge(lab, experiments[0]), test.managed)
			expect(t, upgrade.Judge(lab, experiments[1]), test.restarts)
		})
	}
}

func TestUpgradeNeedsAPreviousRelease(t *testing.T) {
	if experiments, why := upgrade.Plan(labOf(follows, store(""))); len(experiments) > 0 || why == "" {
		t.Errorf("got %d experiments and the reason %q", len(experiments), why)
	}
}
