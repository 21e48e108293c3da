package child

import (
	"encoding/base64"
	"errors"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// normalizeData writes the values of a Secret or ConfigMap as the API server stores them.
func normalizeData(u *unstructured.Unstructured) error {
	kind := u.GroupVersionKind().GroupKind()
	if kind != secretKind && kind != configMapKind {
		return nil
	}
	// A nil []byte is an empty value, but is encoded as null, which reads as "no opinion".
	for _, field := range []string{"data", "binaryData", "stringData"} {
		values := object(u.Object[field])
		for key, value := range values {
			if value == nil {
				values[key] = ""
			}
		}
	}
	if kind == secretKind {
		return foldStringData(u.Object)
	}
	return nil
}

// foldStringData does the API server's work ahead of it. Keys applied as stringData
// arrive in data with no owner, and could never be removed.
func foldStringData(secret map[string]any) error {
	for key, value := range object(secret["stringData"]) {
		text, ok := value.(string)
		if !ok {
			return errors.New("a Secret's stringData holds something other than a string")
		}
		put(secret, "data", key, base64.StdEncoding.EncodeToString([]byte(text)))
	}
	delete(secret, "stringData")
	return nil
}
