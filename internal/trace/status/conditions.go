// Package status is a view of a trace: what the operator says about a resource, in its status and in events.
package status

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/seatrial/seatrial/internal/field"
)

// A Condition is an object in a status that has a type and is True, False or Unknown.
type Condition struct {
	// Path is where its status stands, such as status.conditions[type=Ready].status.
	Path                          string
	Type, Status, Reason, Message string
	// Generation is the one that it says it is about, or 0.
	Generation int64
	// Nested is set if it is not in status.conditions, and so may be about a part of the resource.
	Nested bool
}

func (c Condition) String() string {
	text := c.Type + "=" + c.Status
	if c.Reason != "" {
		text += " (" + c.Reason + ")"
	}
	return strings.TrimSuffix(text+": "+c.Message, ": ")
}

// visit calls each with the status and with every object in it, in order. The items of a list all have one path, which ends in [].
func visit(resource field.Object, each func(path string, object field.Object)) {
	var walk func(string, any)
	walk = func(path string, content any) {
		if object, isObject := content.(field.Object); isObject {
			each(path, object)
			for _, name := range slices.Sorted(maps.Keys(object)) {
				walk(path+"."+name, object[name])
			}
		}
		items, _ := content.([]any)
		for _, item := range items {
			walk(path+"[]", item)
		}
	}
	walk("status", resource["status"])
}

// Conditions returns those of a resource, wherever its status keeps them.
func Conditions(resource field.Object) (conditions []Condition) {
	visit(resource, func(path string, object field.Object) {
		if c, key := asCondition(object); key != "" {
			if c.Nested = path != "status.conditions[]"; strings.HasSuffix(path, "[]") {
				path = fmt.Sprintf("%s[type=%s]", strings.TrimSuffix(path, "[]"), c.Type)
			}
			c.Path = path + "." + key
			conditions = append(conditions, c)
		}
	})
	return conditions
}

// asCondition also returns the key of the status, which is empty if the object is no condition.
// The keys may have a prefix, as in nodeConditionType.
func asCondition(object field.Object) (c Condition, statusKey string) {
	for _, key := range slices.Sorted(maps.Keys(object)) {
		text, _ := object[key].(string)
		switch name := strings.ToLower(key); {
		case strings.HasSuffix(name, "status") && (text == "True" || text == "False" || text == "Unknown"):
			c.Status, statusKey = text, key
		case name == "type" || strings.HasSuffix(name, "type") && c.Type == "":
			c.Type = text
		case name == "reason":
			c.Reason = text
		case name == "message":
			c.Message = text
		}
	}
	if c.Generation = observedGeneration(object); c.Type == "" {
		return Condition{}, ""
	}
	return c, statusKey
}

func observedGeneration(object field.Object) int64 {
	generation, _ := strconv.ParseInt(fmt.Sprint(object["observedGeneration"]), 10, 64) // some keep it as a string
	return generation
}

func isPhase(name string) bool {
	return slices.ContainsFunc([]string{"phase", "state", "status", "health"}, func(end string) bool { return strings.HasSuffix(strings.ToLower(name), end) })
}
