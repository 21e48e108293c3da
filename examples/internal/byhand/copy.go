// Package byhand spares the examples with hand-written types a code generator.
package byhand

import "encoding/json"

// Copy makes a deep copy, slowly.
func Copy[T any](original *T) *T {
	encoded, _ := json.Marshal(original)
	copied := new(T)
	_ = json.Unmarshal(encoded, copied)
	return copied
}
