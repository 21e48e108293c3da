package plan

import (
	"fmt"
	"testing"

	"github.com/seatrial/seatrial/internal/trace/tracetest"
)

func TestNeeds(t *testing.T) {
	for spec, want := range map[string]string{
		"tls: {secretName: secret-bcdfg-ref}":                             "[{Secret secret-bcdfg-ref []}]",
		"auth: {secretKeyRef: {name: more-name-bcdfg-ref, key: k-bcdfg}}": "[{Secret more-name-bcdfg-ref [k-bcdfg]}]",
		"imagePullSecrets: [{name: secrets-bcdfg-ref}]":                   "[{Secret secrets-bcdfg-ref []}]",
		"credentials: {name: name-bcdfg}":                                 "[{Secret name-bcdfg []}]",
		"extraConfigMaps: [config-bcdfg-ref]":                             "[{ConfigMap config-bcdfg-ref []}]",
		"password: {name: name-bcdfg-ref, key: k}":                        "[{Secret name-bcdfg-ref [k]} {ConfigMap name-bcdfg-ref [k]}]",
		"secretName: the-users-own":                                       "[]",
		"secretRef: {name: name-bcdfg-ref, optional: true}":               "[]",
		"secret: {namespace: space-bcdfg}, serviceAccountName: a-bcdfg":   "[]",
	} {
		if got := fmt.Sprint(Needs(tracetest.Store(spec))); got != want {
			t.Errorf("%s needs %s, want %s", spec, got, want)
		}
	}
}
