package secret

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/field"
)

// recording makes versions of about 5 kB. Each case has a password, a file and a key of its own.
func recording(cases, versions int) (*Set, []json.RawMessage) {
	source := rand.NewChaCha8([32]byte{})
	random := func(n int) []byte {
		bytes := make([]byte, n)
		_, _ = source.Read(bytes)
		return bytes
	}
	s := NewSet()
	var documents []json.RawMessage
	for range cases {
		password, key := fmt.Sprintf("%x", random(12)), "-----BEGIN PRIVATE KEY-----\n"
		for range 25 {
			key += toBase64(string(random(48))) + "\n"
		}
		file := "level: warning\npassword: " + password + "\nurl: postgres://ann:" + password + "@db/shop\n"
		for version := range versions / cases {
			metadata := field.Object{"name": "shop", "uid": fmt.Sprintf("%x-%x-%x-%x-%x", random(4), random(2), random(2), random(2), random(6)), "resourceVersion": fmt.Sprint(len(documents))}
			object := field.Object{"kind": "Secret", "metadata": metadata, "data": map[string][]byte{
				"password": []byte(password), "config.yaml": []byte(file), "tls.key": []byte(key + "-----END PRIVATE KEY-----\n"),
			}}
			if version > 0 {
				env := []any{field.Object{"name": "PASSWORD", "value": password}}
				for i := range 30 {
					env = append(env, field.Object{"name": fmt.Sprint("SETTING_", i), "value": strings.Repeat("some-value/", 3)})
				}
				object = field.Object{"kind": "Pod", "spec": field.Object{"containers": []any{field.Object{"env": env}}}}
				applied, _ := json.Marshal(object)
				object["metadata"], metadata["annotations"] = metadata, field.Object{"last-applied-configuration": string(applied)}
			}
			encoded, _ := json.Marshal(object)
			if version == 0 {
				s.AddSecret(encoded)
			}
			log := fmt.Sprintf(`{"level":"info","msg":"Reconciling","controller":"shop","reconcileID":"%x"}`, random(16))
			document, _ := json.Marshal(field.Object{"object": object, "log": log})
			documents = append(documents, document)
		}
	}
	return s, documents
}

func BenchmarkPseudonyms(b *testing.B) {
	s, documents := recording(1000, 40_000)
	size := 0
	for _, document := range documents {
		size += len(document)
	}
	b.SetBytes(int64(size))
	for b.Loop() {
		p := s.Pseudonyms()
		for _, document := range documents {
			pseudonymised(b, p, document)
		}
	}
}
