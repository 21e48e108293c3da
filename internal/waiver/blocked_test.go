package waiver_test

import (
	"cmp"
	"fmt"
	"net/http"

	"github.com/seatrial/seatrial/internal/checks/checktest"
	. "github.com/seatrial/seatrial/internal/checks/checktest/script"
	"github.com/seatrial/seatrial/internal/checks/update"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/tracetest"
)

func blockedRows() []row {
	const waived = "waived: blocked"
	// other is a child that follows each edit, so that a dial is seen not to be in the way.
	other := func(c *Cluster) { c.Put("StatefulSet db", TierLabel, c.Spec("tier")) }
	noAddress := Logs("dial tcp :2181: connect: connection refused")

	set, remove := checktest.Edit("spec.tier", "", "tier: gold"), checktest.Edit("spec.tier", "tier: gold", "")
	onlyRemoves := checktest.Of(update.Check, remove)
	onlyAdds := All(When(Lacks("Service web"), Syncs("Service web", "")), When(gold, Follows), Dials)

	sizes := checktest.Of(update.Check, checktest.Edit("spec.size", "tier: silver, size: 1Gi", "tier: silver, size: 2Gi"),
		checktest.Edit("spec.tier", "tier: silver, size: 1Gi", "tier: gold, size: 1Gi"))
	// neverGrows puts one field of the spec in a label of its PVC, and one in the PVC's own spec.
	neverGrows := func(inLabel, inSpec string) Operator {
		return All(func(c *Cluster) {
			const pvc = "PersistentVolumeClaim data"
			c.Sync(pvc, "metadata: {labels: {mark: ?}}, spec: {volumeAttributesClassName: ?, resources: {requests: {storage: ?}}}",
				c.Spec(inLabel), c.Spec(inSpec), cmp.Or(c.Field(pvc, "spec.resources.requests.storage"), c.Spec("size")))
		}, Dials)
	}
	const staysSmall = "error: PersistentVolumeClaim spec.resources"

	return []row{
		{"a new dial", ofTier, staleAnd(IsEdit, Dials), waived, "blocked: the operator first needs an answer from shop-client:2181"},
		{"a dial known only from the log", ofTier, staleAnd(IsEdit, Logs("dial tcp 240.0.0.7:2181: connect: connection refused")), waived, "240.0.0.7:2181"},
		{"a dial of a pod", ofTier, staleAnd(IsEdit, func(c *Cluster) { c.Dial("241.0.0.7:8000") }), waived, "from a pod, on port 8000"},
		{"an exec that fails", ofTier, staleAnd(IsEdit, func(c *Cluster) {
			c.Request(trace.Request{Verb: "create", Resource: "pods", Subresource: "exec", Code: http.StatusInternalServerError})
		}), waived, "its pods by exec"},
		{"a dial that no edit gets past", ofTier, All(Stale, Dials), waived, "shop-client:2181"},
		{"only a child that was still being set up gets past it", ofTier, All(Stale, Dials, When(IsEdit, When(Lacks("StatefulSet db"), func(c *Cluster) {
			c.Put("StatefulSet db", "spec: {replicas: 0}")
			c.Put("StatefulSet db", "spec: {replicas: 1}")
		}))), waived, "shop-client:2181"},
		{"a dial of a host that stays unknown", ofTier, All(Stale, other, Dials, When(IsEdit, noAddress)), waived, "shop-client:2181"},
		{"no other edit of the field gets past it", onlyRemoves, onlyAdds, waived, ""},
		{"only a label gets past it", sizes, neverGrows("tier", "none"), waived, ""},
		{"only a mark of the edit itself gets past it", sizes, neverGrows("size", "none"), waived, ""},
		{"it explains the workload, and not an Ingress that was written", ofTier, func(c *Cluster) {
			c.PutOnce("Deployment app", "spec: {template: {spec: {hostname: ?}}}", c.Spec("tier"))
			c.Put("Ingress web", "metadata: {annotations: {tier: ?}}, spec: {ingressClassName: ?}",
				cmp.Or(c.Field("Ingress web", "metadata.annotations.tier"), c.Spec("tier")), c.Spec("tier"))
			When(Edited, Dials)(c)
		}, "error: Ingress metadata.annotations; " + waived, ""},

		{"a dial after the work is done", ofTier, All(Stale, other, Dials), found, ""},
		{"a dial that is logged late, as the sample's is", ofTier, All(Stale, other, Dials, When(func(c *Cluster) bool { return !gold(c) || IsEdit(c) },
			Logs("checking its health: dial tcp 240.0.0.7:2181: connect: connection refused"))), found, ""},
		{"a dial of a pod that has no address yet", ofTier, All(Stale, other, Dials, When(IsEdit, noAddress, func(c *Cluster) {
			c.Write("statefulset-controller", tracetest.Object("Pod db-1", ""))
		})), found, ""},
		{"a last retry at the address that the edit moves", ofTier, All(Stale, other, func(c *Cluster) { c.Dial(fmt.Sprint(c.Spec("tier"), ":2181")) },
			When(IsEdit, func(c *Cluster) { c.Dial("silver:2181") }, Logs("dial tcp silver:2181: connection refused"))), found, ""},
		{"another edit of the field gets past it", checktest.Of(update.Check, set, remove), onlyAdds, "error: keys stay", ""},
		{"that, between the dials of a timer", checktest.Of(update.Check, set, remove),
			All(When(Lacks("Service web"), Syncs("Service web", "")), When(gold, Follows), When(Not(IsEdit), Dials)), "error: keys stay", ""},
		{"another field of the spec gets past it", sizes, neverGrows("none", "tier"), staysSmall, ""},
		{"that, beside a mark of the edit itself", sizes, neverGrows("size", "tier"), staysSmall, ""},
		{"a rejected write", ofTier, staleAnd(Edited, invalid, Dials), rejected, ""},
	}
}
