package rollback_test

import (
	"testing"

	"github.com/seatrial/seatrial/internal/checks/checktest"
	. "github.com/seatrial/seatrial/internal/checks/checktest/script"
	"github.com/seatrial/seatrial/internal/checks/rollback"
	"github.com/seatrial/seatrial/internal/scenario"
)

func TestRollback(t *testing.T) {
	stuck := func(c *Cluster) bool { return c.Field("Pod app-0", "status.phase") == "Pending" }
	afterBad := func(c *Cluster) bool { return c.Index > 1 && stuck(c) && c.Spec("image") == "app:2" }
	waits := When(Not(stuck), Runs("Deployment app"))
	onDelete := All(Runs("StatefulSet app"), Syncs("StatefulSet app", "spec: {updateStrategy: {type: OnDelete}}"))
	s := checktest.Of(rollback.Check, checktest.ImageEdit)
	s.Test(t, "correct", Runs("Deployment app"), "passed")
	s.Test(t, "it waits for the bad rollout", waits, "error: not put back", "want app:2, got app-does-not-exist:2", "fields: [spec.image]")
	s.Test(t, "the StatefulSet waits", Runs("StatefulSet app"), "warning: StatefulSet waits", "fields: [spec.image]")
	s.Test(t, "a second workload waits its turn behind it", All(When(Not(stuck), Runs("Deployment next")), Runs("StatefulSet app")), "warning: StatefulSet waits")
	s.Test(t, "it deletes the stuck pod", All(When(stuck, Removes("Pod app-0")), Runs("StatefulSet app")), "passed")
	s.Test(t, "it heals on a timer", All(waits, On(scenario.Reconcile, Runs("Deployment app"))), "passed")
	s.Test(t, "it replaces pods itself, and not this one", onDelete, "error: not replaced")
	s.Test(t, "blocked before the template", All(waits, When(afterBad, Dials)), "waived: blocked", "shop-client:2181")
	s.Test(t, "blocked before the pod", All(onDelete, When(afterBad, Dials)), "waived: blocked", "shop-client:2181")
	s.Test(t, "a dial that it makes at rest too, and that lets it replace other pods", All(onDelete, Dials, When(IsEdit, When(Not(stuck), Removes("Pod app-0"))), onDelete), "error: not replaced")
	s.Test(t, "refused", All(waits, When(afterBad, Says(Refusal))), "waived: refused", "not allowed now")
	s.Test(t, "a status that the bad spec brought is no refusal", All(waits, When(stuck, Says(Refusal))), "error: not put back")
	s.Test(t, "the image reaches no pod", func(c *Cluster) { c.Own(Shop, "Deployment app", WebWorkload, 1, "fixed") }, "skipped", "no field was found")

	_, cases := s.Planned(t, When(func(c *Cluster) bool { return c.Index != 1 }, Runs("Deployment app")))
	if len(cases) == 0 {
		t.Fatal("an edit that ends too soon hides the field")
	}
	cases[0].Steps = cases[0].Steps[:2]
	s.Cases = cases
	s.Test(t, "no good spec is put back", Runs("Deployment app"), "inconclusive")
}

func TestAMistakeThatIsPutRight(t *testing.T) {
	s := checktest.Setup{Check: rollback.Check, Spec: "address: 'db.example.com:5432'"}
	follows := func(c *Cluster) { c.Put("ConfigMap c", "data: {address: ?}", c.Spec("address")) }
	s.Test(t, "it heals", follows, "passed")
	s.Test(t, "each change leaves a mark", func(c *Cluster) {
		if was := c.Field("ConfigMap c", "data.address"); was == nil {
			follows(c)
		} else if was != c.Spec("address") {
			c.Put("ConfigMap c", "data: {address: ?, moved: often}", c.Spec("address"))
		}
	}, "passed")
	s.Test(t, "it keeps failing on what it stored", When(func(c *Cluster) bool {
		return c.Field("ConfigMap c", "data.address") != "db.example.com"
	}, follows), "error: mistake stays ConfigMap", "got db.example.com")
}
