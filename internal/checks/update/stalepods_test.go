package update_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/seatrial/seatrial/internal/checks/checktest"
	. "github.com/seatrial/seatrial/internal/checks/checktest/script"
	"github.com/seatrial/seatrial/internal/checks/update"
	"github.com/seatrial/seatrial/internal/trace"
)

const (
	configVolume = "volumes: [{name: v, configMap: {name: c}}], "
	fromEnv      = "containers: [{name: app, envFrom: [{configMapRef: {name: c}}]}]"
	fromMount    = configVolume + "containers: [{name: app, volumeMounts: [{name: v}]}]"
)

// reads has a pod with this spec beside a ConfigMap that follows the tier.
func reads(pod string) Operator {
	return func(c *Cluster) {
		c.Sync("ConfigMap c", "data: {tier: ?, other: same}", c.Spec("tier"))
		c.Sync("Deployment app", "spec: {template: {spec: {"+pod+"}}}", c.Spec("tier"))
		c.Roll("Deployment app")
	}
}

func TestStalePods(t *testing.T) {
	const never, maybe = "error: stale ConfigMap", "warning: stale mount"
	key := func(name string) string {
		return "containers: [{name: app, env: [{name: A, valueFrom: {configMapKeyRef: {name: c, key: " + name + "}}}]}]"
	}
	subPath := func(name string) string {
		return configVolume + "containers: [{name: app, volumeMounts: [{name: v, subPath: " + name + "}]}]"
	}
	s := checktest.Of(update.Check)
	s.Test(t, "envFrom", reads(fromEnv), never, "through the environment")
	s.Test(t, "one key", reads(key("tier")), never, "through the environment")
	s.Test(t, "a subPath", reads(subPath("tier")), never, "through a subPath mount")
	s.Test(t, "a mount", reads(fromMount), maybe, "reads the file again")
	s.Test(t, "a projected mount", reads("volumes: [{name: v, projected: {sources: [{configMap: {name: c}}]}}], containers: [{name: app, volumeMounts: [{name: v}]}]"), maybe)
	s.Test(t, "another key", reads(key("other")), "passed")
	s.Test(t, "another subPath", reads(subPath("other")), "passed")
	s.Test(t, "another item", reads("volumes: [{name: v, configMap: {name: c, items: [{key: other, path: o}]}}], containers: [{name: app, volumeMounts: [{name: v}]}]"), "passed")
	s.Test(t, "a Secret of the same name", reads("containers: [{name: app, envFrom: [{secretRef: {name: c}}]}]"), "passed")
	s.Test(t, "a key that any reconcile changes", func(c *Cluster) {
		c.Sync("ConfigMap c", "data: {peers: ?}", len(c.All("Pod")))
		c.Sync("Deployment app", "spec: {template: {spec: {"+fromMount+"}}}")
		c.Roll("Deployment app")
	}, "passed")
	s.Test(t, "a checksum", reads("hostname: ?, "+fromEnv), "passed")
	s.Test(t, "it deletes the pods", All(When(IsEdit, Removes("Pod app-0")), reads(fromEnv)), "passed")

	const sidecar = "{name: config-reloader}"
	s.Test(t, "a reload sidecar", reads(configVolume+"containers: [{name: app, volumeMounts: [{name: v}]}, "+sidecar+"]"), "waived: described", "] passed")
	s.Test(t, "a native reload sidecar", reads(fromMount+", initContainers: [{name: config-reloader, restartPolicy: Always}]"), "waived: described")
	s.Test(t, "a sidecar cannot reload the environment", reads("initContainers: ["+sidecar+"], "+fromEnv), never)
	s.Test(t, "Reloader is asked to roll the pods", All(reads(fromEnv), Syncs("Deployment app", "metadata: {annotations: {reloader.stakater.com/auto: 'true'}}")), "waived: described")
	s.Test(t, "it tells the application", All(reads(fromMount), When(IsEdit, Dials)), "waived: blocked", "] passed")
	s.Test(t, "it execs a reload", All(reads(fromMount), When(IsEdit, func(c *Cluster) {
		c.Request(trace.Request{Verb: "create", Resource: "pods", Subresource: "exec", Code: http.StatusSwitchingProtocols})
	})), "waived: blocked", "] passed")

	const token = "tier: 3f2b8c1e-5d4a-4b6f-9a70-1c2d3e4f5a6"
	checktest.Of(update.Check, checktest.Edit("spec.tier", token+"1", token+"2")).Test(t, "a checksum that is a UID still asks for new pods", func(c *Cluster) {
		c.Sync("ConfigMap c", "data: {tier: ?}", c.Spec("tier"))
		c.Sync("StatefulSet app", "spec: {updateStrategy: {type: OnDelete}, template: {spec: {hostname: ?, "+fromEnv+"}}}", c.Spec("tier"))
		if AtFirst(c) {
			c.Roll("StatefulSet app")
		}
	}, "passed")
}

func TestAListOfMembersIsForThePodThatJoins(t *testing.T) {
	grows := func(isOneByOne bool) Operator {
		return When(Exists, func(c *Cluster) {
			size := int(c.Spec("size").(int64))
			for n := len(c.All("Pod")); n < size; n++ {
				c.Sync("ConfigMap c", "data: {members: ?}", fmt.Sprint(map[bool]int{true: n + 1, false: size}[isOneByOne]))
				c.Own(Shop, fmt.Sprint("Pod shop-", n), "spec: {"+fromEnv+"}")
			}
			c.StartPods()
		})
	}
	s := checktest.Of(update.Check, checktest.Edit("spec.size", "size: 2", "size: 3"))
	s.Test(t, "a create changes it under its pods too", grows(true), "passed")
	s.Test(t, "a create gives each pod the whole list", grows(false), "error: stale ConfigMap")
}
