package upgrade_test

import (
	"cmp"
	"testing"

	"github.com/seatrial/seatrial/internal/checks/checktest"
	. "github.com/seatrial/seatrial/internal/checks/checktest/script"
	"github.com/seatrial/seatrial/internal/checks/upgrade"
)

func TestUpgrade(t *testing.T) {
	const (
		unlabelled = "data: {tier: ?}"
		labelled   = "metadata: {labels: {managed-by: shop}}, data: {tier: ?}"
	)
	config := func(body string) Operator { return func(c *Cluster) { c.Put("ConfigMap c", body, c.Spec("tier")) } }
	once := When(Lacks("ConfigMap c"), config(labelled))
	pods := func(version string) Operator {
		return func(c *Cluster) {
			c.Put("Deployment web", "spec: {template: {metadata: {labels: {version: ?}}, spec: {containers: [{name: a, image: a}]}}}", version)
		}
	}
	changesSelector := func(c *Cluster) {
		if c.Field("Deployment web", "spec.template.metadata.labels.version") == "1" {
			c.Invalid("Deployment web", "spec.selector", "field is immutable")
		} else {
			pods("2")(c)
		}
	}
	selects := func(app string) Operator {
		return func(c *Cluster) {
			c.Put("Deployment web", "spec: {selector: {matchLabels: {app: ?}}}", cmp.Or(c.Field("Deployment web", "spec.selector.matchLabels.app"), any(app)))
		}
	}
	for _, test := range []struct {
		name              string
		previous, current Operator
		want, says        string
	}{
		{"the same release", pods("1"), pods("1"), "passed", ""},
		{"adopts an older child", config(unlabelled), config(labelled), "passed", ""},
		{"manages only what has the new label", config(unlabelled), func(c *Cluster) {
			if c.Get("ConfigMap c") == nil || c.Field("ConfigMap c", "metadata.labels.managed-by") != nil {
				config(labelled)(c)
			}
		}, "error: stranded ConfigMap c", "release notes:\nkubectl label configmap c managed-by=shop"},
		{"repairs nothing in a fresh install either", once, once, "passed", ""},
		{"only a label is missing", config(unlabelled), once, "warning: unlike ConfigMap metadata.labels", "is not as in a fresh install"},
		{"leaves an orphan", Follows, config(labelled), "error: unlike Service ", "The Service web, made by the previous release, is left as an orphan"},
		{"leaves a PVC", Syncs("PersistentVolumeClaim data", ""), config(labelled), "passed", ""},
		{"changes a selector", pods("1"), changesSelector, "error: deployments rejected spec.selector", "rejects the new release's update"},
		{"changes a selector while its dials fail", All(pods("1"), Dials), All(changesSelector, Dials), "error: deployments rejected spec.selector", ""},
		{"keeps an old selector", selects("old"), selects("new"), "passed", ""},
		{"restarts pods", pods("1"), pods("2"), "warning: restarts", "labels.version: want 1, got 2"},
		{"panics on an older child", Follows, All(once, When(Not(Lacks("Service web")), Logs("panic: no label"))), "error: panic no label; inconclusive", "previous one left: no label"},
		{"waits for its application", config(unlabelled), All(once, Dials), "waived: blocked", "shop-client:2181"},
		{"the previous release makes nothing", All(), once, "inconclusive", "makes no children"},
		{"there is no previous release", nil, once, "skipped", "no previous release"},
	} {
		s := checktest.Of(upgrade.Check)
		s.Previous = test.previous
		s.Test(t, test.name, test.current, test.want, test.says)
	}
}
