package script

import (
	"slices"

	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/tracetest"
)

// Shop is the sample, as a script calls it.
const Shop = "Store shop"

// These are the contents of objects, and a status, that several parts share.
const (
	TierLabel   = "metadata: {labels: {tier: ?}}"
	WebService  = "spec: {selector: {app: shop}, ports: [{port: 80, targetPort: 8080}]}, " + TierLabel
	WebWorkload = "spec: {replicas: ?, template: {spec: {containers: [{name: app, image: ?}]}}}"
	Refusal     = "conditions: [{type: Ready, status: 'False', reason: Refused, message: not allowed now}]"
)

// Serves keeps the Service web, with spec.tier in a label, and has no bug.
func Serves(c *Cluster) { c.Own(Shop, "Service web", WebService, c.Spec("tier")) }

// Follows overwrites the Service web with that label in each reconcile.
func Follows(c *Cluster) { c.Put("Service web", TierLabel, c.Spec("tier")) }

// Stale makes that Service, and never updates it.
func Stale(c *Cluster) { c.PutOnce("Service web", TierLabel, c.Spec("tier")) }

// Runs keeps a workload such as "Deployment app", with spec.replicas and spec.image.
func Runs(workload string) Operator {
	return func(c *Cluster) {
		c.Own(Shop, workload, WebWorkload, c.Spec("replicas"), c.Spec("image"))
		c.Roll(workload)
	}
}

// Syncs is [tracetest.Cluster.Sync].
func Syncs(kindAndName, body string) Operator { return func(c *Cluster) { c.Sync(kindAndName, body) } }

// Removes deletes an object.
func Removes(kindAndName string) Operator { return func(c *Cluster) { c.Remove(kindAndName) } }

// Generates makes a Secret with a new password, if there is none.
func Generates(secret string) Operator {
	return func(c *Cluster) { c.PutOnce(secret, "data: {password: ?}", []byte(tracetest.Random())) }
}

// Finalizes keeps a finalizer on the sample, until it is deleted and all the conditions hold.
func Finalizes(conditions ...func(*Cluster) bool) Operator {
	return When(Exists, func(c *Cluster) {
		if !Deleting(c) {
			c.Sync(Shop, "metadata: {finalizers: [example.com/cleanup]}")
		} else if !slices.ContainsFunc(conditions, func(holds func(*Cluster) bool) bool { return !holds(c) }) {
			c.Sync(Shop, "metadata: {finalizers: null}")
		}
	})
}

// Says writes the sample's status.
func Says(status string) Operator { return func(c *Cluster) { c.Status(status) } }

// Warns sends a Warning event about the sample.
func Warns(reason, message string) Operator { return func(c *Cluster) { c.Warn(reason, message) } }

// Logs adds to the log.
func Logs(text string) Operator { return func(c *Cluster) { c.Log(text) } }

// Fails ends the reconcile, and its retries, with an error.
func Fails(message string) Operator { return func(c *Cluster) { c.Fail(message) } }

// Dials fails to reach the application at shop-client:2181.
func Dials(c *Cluster) { c.Dial("shop-client:2181") }

// Ends has the step end in another way than by settling.
func Ends(end trace.End, reason string) Operator {
	return func(c *Cluster) { c.Record.End, c.Record.Reason = end, reason }
}

// Crashes ends the operator's process.
func Crashes(c *Cluster) { Ends(trace.Crashed, "exit status 2")(c) }
