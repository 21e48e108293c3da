package stale_test

import (
	"fmt"
	"testing"

	"github.com/seatrial/seatrial/internal/checks/checktest"
	. "github.com/seatrial/seatrial/internal/checks/checktest/script"
	"github.com/seatrial/seatrial/internal/checks/stale"
	"github.com/seatrial/seatrial/internal/trace/tracetest"
)

// pool keeps two members, and counts them wherever it is told to.
func pool(view func(*Cluster) *Cluster) Operator {
	return When(Exists, func(c *Cluster) {
		members := view(c).All("Template")
		for range 2 - min(2, len(members)) {
			c.Own(Shop, "Template member-"+tracetest.Random(), "metadata: {generateName: member-}")
		}
		for _, surplus := range members[min(2, len(members)):] {
			c.Remove(surplus)
		}
	})
}

func live(c *Cluster) *Cluster { return c }

func TestALaggingCache(t *testing.T) {
	s := checktest.Of(stale.Check)
	s.Test(t, "fixed names", All(Finalizes(), Serves, Says("phase: Ready")), "passed")
	s.Test(t, "it counts in the cluster", pool(live), "passed")
	s.Test(t, "it counts in its cache, and deletes the surplus later", All(Finalizes(), pool((*Cluster).Cache)), "error: Template twice",
		"writes one Template, and reconciles again before its cache has that write. So it makes one Template twice. Any cluster", "want 2 of that kind at most, got 4")
	s.Test(t, "one revision too many, which it prunes", When(Exists, Finalizes(), func(c *Cluster) {
		if revisions := c.Cache().All("Secret"); len(revisions) == 0 && c.Cache().Get(Shop) != nil && !c.Restarted() {
			c.Own(Shop, "Secret config-"+tracetest.Random(), "metadata: {generateName: config-}")
		} else if len(revisions) > 1 && c.Cache() == c {
			c.Remove(revisions[0])
		}
	}), "passed")
	s.Test(t, "an AlreadyExists is no bug", When(Exists, Finalizes(), func(c *Cluster) {
		if c.Cache().Get("Service web") == nil {
			Serves(c)
		}
	}), "passed")
	s.Test(t, "a password is applied again", When(Exists, Finalizes(), func(c *Cluster) {
		if c.Cache().Get("Secret login") == nil && c.Cache().Get(Shop) != nil {
			c.Own(Shop, "Secret login", "data: {password: ?}", []byte(tracetest.Random()))
		}
	}), "error: lag generated twice")
	s.Test(t, "an old status is written over a new one", When(Exists, Serves, func(c *Cluster) {
		if c.Cache().Get(Shop) != nil && c.Cache().Field(Shop, "status.phase") == nil && !c.Restarted() {
			All(Says("phase: Starting"), Says("phase: Ready"))(c)
		}
	}), "warning: lag status backwards", "status.phase: want Ready, got Starting")
	s.Test(t, "a resource that was ready from the start is called not ready", When(Exists, Serves, func(c *Cluster) {
		if isBehind := c.Cache().Field(Shop, "status.phase") != c.Field(Shop, "status.phase"); isBehind && c.Cache().Get(Shop) != nil {
			Says("phase: Failed")(c)
		} else {
			Says("phase: Ready")(c)
		}
	}), "warning: lag status backwards", "status.phase: want Ready, got Failed")
	s.Test(t, "a status that goes to and fro in each reconcile", All(Serves, Says("phase: Working"), Says("phase: Ready")), "passed")
}

func TestAnOldList(t *testing.T) {
	prunes := func(child string, view func(*Cluster) *Cluster) Operator {
		return When(Exists, Serves, func(c *Cluster) {
			if view(c).Spec("extra") == false && c.Spec("extra") != nil {
				c.Remove(child)
			} else {
				c.Own(Shop, child, "")
			}
		})
	}
	s := checktest.Of(stale.Check, checktest.Edit("spec.extra", "extra: true", "extra: false"))
	s.Test(t, "it asks before it deletes", prunes("StatefulSet db", live), "passed")
	s.Test(t, "it deletes what has data", prunes("StatefulSet db", (*Cluster).Cache), "error: old-list StatefulSet deleted", `After "off and on again"`, "several API servers")
	s.Test(t, "it deletes what comes back", prunes("Ingress web", (*Cluster).Cache), "warning: old-list deleted")
}

func TestMissedStates(t *testing.T) {
	remembers := func(by func(*Cluster) string) Operator {
		return func(c *Cluster) {
			if !Exists(c) {
				clear(c.Memory)
			} else if key := by(c); !c.Memory[key] {
				Serves(c)
				c.Memory[key] = true
			}
		}
	}
	s := checktest.Of(stale.Check)
	s.Test(t, "by its life", remembers(func(c *Cluster) string { return fmt.Sprint(c.Index, c.Get("Service web") == nil) }), "passed")
	s.Test(t, "by its name", remembers(func(*Cluster) string { return "shop" }), "warning: missed Service absent", "sees only the end", "missing until the operator restarts")
}
