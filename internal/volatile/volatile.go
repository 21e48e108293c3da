// Package volatile has the shapes of values that differ between any two runs. Package compare
// ignores such values, so the pseudonyms in a recording must keep their shapes.
package volatile

import "regexp"

// A UID is any UUID, a Time is as in RFC 3339, and an Address is one that a test cluster allocates.
var (
	UID     = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	Time    = regexp.MustCompile(`\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:?\d\d)?`)
	Address = regexp.MustCompile(`\b24[01](\.\d{1,3}){3}\b`)
)
