// Package field names, reads and edits places in decoded JSON objects.
package field

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Object is a decoded JSON object. Its integers are int64.
type Object = map[string]any

// Segment is one step of a Path: a key of an object, or an index of a list.
type Segment struct {
	Key     string `json:"key,omitempty"`
	Index   int    `json:"index,omitempty"`
	IsIndex bool   `json:"isIndex,omitempty"`
}

// Path leads from the top of an Object to one of its values.
type Path []Segment

// Keys returns the path through the given keys.
func Keys(keys ...string) Path {
	path := make(Path, len(keys))
	for i, key := range keys {
		path[i] = Segment{Key: key}
	}
	return path
}

// Key returns a copy of p that goes on to key.
func (p Path) Key(key string) Path {
	return append(p[:len(p):len(p)], Segment{Key: key})
}

// Index returns a copy of p that goes on to a list's item.
func (p Path) Index(index int) Path {
	return append(p[:len(p):len(p)], Segment{Index: index, IsIndex: true})
}

var plainKey = regexp.MustCompile(`^[\w$-]+$`)

// String returns p as in spec.zones[0].name or metadata.labels["a.b/c"].
func (p Path) String() string {
	var b strings.Builder
	for i, segment := range p {
		switch {
		case segment.IsIndex:
			b.WriteString("[" + strconv.Itoa(segment.Index) + "]")
		case !plainKey.MatchString(segment.Key):
			b.WriteString("[" + strconv.Quote(segment.Key) + "]")
		case i == 0:
			b.WriteString(segment.Key)
		default:
			b.WriteString("." + segment.Key)
		}
	}
	return b.String()
}

// Holds reports whether other is p, or lies under it.
func (p Path) Holds(other Path) bool { return len(other) >= len(p) && slices.Equal(other[:len(p)], p) }
