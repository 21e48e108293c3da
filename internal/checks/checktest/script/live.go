package script

import (
	"fmt"

	"github.com/seatrial/seatrial/internal/trace"
)

// Replicates keeps a pod for each of spec.replicas, or else three, and replaces them when spec.tier changes. With spec.disk each has a claim.
// Live ones keep all their data, unless a later part says otherwise.
func Replicates(c *Cluster) {
	if !Exists(c) {
		return
	}
	replicas, isSet := c.Spec("replicas").(int64)
	if !isSet {
		replicas = 3
	}
	for i := range max(replicas, int64(len(c.All("Pod")))) {
		pod, volume := fmt.Sprint("Pod shop-", i), "emptyDir: {}"
		if c.Spec("disk") == true {
			volume = fmt.Sprintf("persistentVolumeClaim: {claimName: data-%d}", i)
		}
		if c.Get(pod) != nil && (i >= replicas || c.Field(pod, "spec.subdomain") != c.Spec("tier")) {
			c.Remove(pod)
		}
		if c.Get(pod) == nil && i < replicas {
			c.Own(Shop, pod, "spec: {subdomain: ?, containers: [{name: app, image: app}], volumes: [{name: data, "+volume+"}]}", c.Spec("tier"))
		}
	}
	if c.StartPods(); c.Step.Live {
		c.Record.Data = &trace.Data{Kept: min(c.Index, 1) * 16}
	}
}

// IsLive holds while pods run their images.
func IsLive(c *Cluster) bool { return c.Step.Live }

// Reads sets what became of the data in a live step.
func Reads(data trace.Data) Operator { return When(IsLive, func(c *Cluster) { c.Record.Data = &data }) }

// GoesDown makes the first live pod unready, after so many restarts.
func GoesDown(restarts int) Operator {
	return When(IsLive, func(c *Cluster) {
		c.SetPodStatus("Pod shop-0", "conditions: [{type: Ready, status: 'False'}], containerStatuses: [{name: app, restartCount: ?, state: {running: {}}}]", restarts)
	})
}
