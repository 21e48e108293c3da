package runner

import (
	"encoding/json"
	"sync"

	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/plan"
	"github.com/seatrial/seatrial/internal/testenv/pki"
)

const standInValue = "stand-in-value"

var standInLogin = map[string]string{"username": "stand-in-user", "password": "stand-in-password", "token": "stand-in-token"}

// usualSecret has the keys that operators take for granted. It is the same all through a run, since children may copy it.
var usualSecret = sync.OnceValue(func() map[string][]byte {
	data := map[string][]byte{}
	for key, value := range standInLogin {
		data[key] = []byte(value)
	}
	if authority, err := pki.NewAuthority(); err == nil {
		data["ca.crt"] = authority.PEM
		data["tls.crt"], data["tls.key"], _ = authority.Issue("stand-in", "stand-in.example.com") // without them, more cases are inconclusive
	}
	return data
})

// standIns are the Secrets and ConfigMaps that the made-up values of some resources name.
func standIns(resources []json.RawMessage) (objects []json.RawMessage) {
	for _, document := range resources {
		resource := field.Decode(document)
		for _, need := range plan.Needs(resource) {
			data := field.Object{}
			if need.Kind == "Secret" {
				for key, value := range usualSecret() {
					data[key] = value
				}
			}
			for _, key := range need.Keys {
				if need.Kind == "ConfigMap" {
					data[key] = standInValue
				} else if data[key] == nil {
					data[key] = []byte(standInValue)
				}
			}
			metadata := field.Object{"name": need.Name}
			if namespace, found := field.Get(resource, field.Keys("metadata", "namespace")); found {
				metadata["namespace"] = namespace
			}
			objects = append(objects, field.Encode(field.Object{"apiVersion": "v1", "kind": need.Kind, "metadata": metadata, "data": data}))
		}
	}
	return objects
}
