// Package script has parts from which a test puts a scripted operator together. Tests import it with a dot:
//
//	All(Serves, When(IsEdit, Says("phase: Failed")))
package script

import (
	"strings"

	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace/tracetest"
)

// A Cluster is what an Operator acts on.
type (
	Cluster  = tracetest.Cluster
	Operator = tracetest.Operator
)

// All does one thing after another.
func All(parts ...Operator) Operator {
	return func(c *Cluster) {
		for _, part := range parts {
			part(c)
		}
	}
}

// When does things only in the steps for which something holds.
func When(holds func(*Cluster) bool, parts ...Operator) Operator {
	return func(c *Cluster) {
		if holds(c) {
			All(parts...)(c)
		}
	}
}

// On does things only in the steps with this verb.
func On(verb scenario.Verb, parts ...Operator) Operator {
	return When(func(c *Cluster) bool { return c.Step.Verb == verb }, parts...)
}

// ForEach reconciles every Store. The owner is "Store name", and the name has its namespace if that is another.
func ForEach(reconcile func(c *Cluster, owner, name string)) Operator {
	return func(c *Cluster) {
		for _, owner := range c.All("Store") {
			reconcile(c, owner, strings.TrimPrefix(owner, "Store "))
		}
	}
}

// Not is the opposite of a condition.
func Not(holds func(*Cluster) bool) func(*Cluster) bool {
	return func(c *Cluster) bool { return !holds(c) }
}

// Has holds while the field at a dotted path of the spec has this value.
func Has(path string, value any) func(*Cluster) bool {
	return func(c *Cluster) bool { return c.Spec(path) == value }
}

// Lacks holds while there is no object "Kind name".
func Lacks(kindAndName string) func(*Cluster) bool {
	return func(c *Cluster) bool { return c.Get(kindAndName) == nil }
}

// AtFirst holds in the first step.
func AtFirst(c *Cluster) bool { return c.Index == 0 }

// Later holds in every other step.
func Later(c *Cluster) bool { return c.Index > 0 }

// IsEdit holds in a later step that applies something.
func IsEdit(c *Cluster) bool { return c.Index > 0 && c.Step.Verb == scenario.Apply }

// Edited holds from an edit of the sample's spec on.
func Edited(c *Cluster) bool {
	generation, _ := c.Field(Shop, "metadata.generation").(int64)
	return generation > 1
}

// Exists holds while the sample does.
func Exists(c *Cluster) bool { return c.Get(Shop) != nil }

// Deleting holds while only finalizers keep the sample.
func Deleting(c *Cluster) bool { return c.Deleting(Shop) }
