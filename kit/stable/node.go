package stable

import (
	"encoding/json"
	"math"
	"reflect"
	"strconv"
	"time"
)

// A node is a place in an object. What is missing or of the wrong type reads as
// absent, since objects also come from files.
type node struct{ value any }

func (n node) at(path ...string) node {
	for _, field := range path {
		fields, _ := n.value.(map[string]any)
		n = node{fields[field]}
	}
	return n
}

func (n node) exists() bool { return n.value != nil }

func (n node) isTrue() bool { return n.value == true }

func (n node) text() string {
	s, _ := n.value.(string)
	return s
}

func (n node) time() (time.Time, bool) {
	t, err := time.Parse(time.RFC3339, n.text())
	return t, err == nil
}

func (n node) items() []node {
	values, _ := n.value.([]any)
	items := make([]node, len(values))
	for i, v := range values {
		items[i] = node{v}
	}
	return items
}

// number reads a whole number by its value, whatever type a decoder gave it.
func (n node) number() (int64, bool) {
	switch v := reflect.ValueOf(n.value); {
	case v.CanInt():
		return v.Int(), true
	case v.CanUint():
		return int64(v.Uint()), v.Uint() <= math.MaxInt64
	case v.CanFloat():
		return whole(v.Float())
	case v.Kind() == reflect.String:
		if i, err := strconv.ParseInt(v.String(), 10, 64); err == nil {
			return i, true
		}
		if f, err := json.Number(v.String()).Float64(); err == nil {
			return whole(f)
		}
	}
	return 0, false
}

func whole(f float64) (int64, bool) {
	return int64(f), f == math.Trunc(f) && math.Abs(f) < math.MaxInt64
}

func (n node) numberOr(fallback int64) int64 {
	if i, ok := n.number(); ok {
		return i
	}
	return fallback
}

// count reads a field of the status, where zero is left out.
func (n node) count(field string) int64 { return n.at("status", field).numberOr(0) }

func (n node) condition(name string) node {
	for _, c := range n.at("status", "conditions").items() {
		if c.at("type").text() == name {
			return c
		}
	}
	return node{}
}

// holds and fails read a condition. Neither is so if it is Unknown or absent.
func (n node) holds() bool { return n.at("status").text() == "True" }
func (n node) fails() bool { return n.at("status").text() == "False" }

// why reads the reason and message of a condition or a container's state.
func (n node) why(fallback string) string {
	switch reason, message := n.at("reason").text(), n.at("message").text(); {
	case reason != "" && message != "":
		return reason + ": " + message
	case reason+message != "":
		return reason + message
	}
	return fallback
}
