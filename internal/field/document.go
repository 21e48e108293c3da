package field

import (
	"encoding/json"

	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// Decode reads a JSON object, with whole numbers as int64. It returns nil for anything else.
func Decode(document json.RawMessage) (object Object) {
	_ = utiljson.Unmarshal(document, &object) // what is no object has no fields
	return object
}

// Encode writes an object as JSON.
func Encode(object Object) json.RawMessage {
	encoded, _ := json.Marshal(object) // it holds only what JSON can
	return encoded
}
