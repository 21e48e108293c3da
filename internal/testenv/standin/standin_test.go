package standin_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/internal/testenv/standin"
)

func TestAGroupIsThereOnlyIfTheOperatorMayUseIt(t *testing.T) {
	const monitors, all = "{kind: Role, rules: [{apiGroups: [monitoring.coreos.com], resources: [podmonitors]}]}", "cert-manager.io/4 monitoring.coreos.com/10 gateway.networking.k8s.io/10"
	for _, test := range []struct {
		name      string
		manifests []string
		want      string
	}{
		{"a rule", []string{monitors}, "monitoring.coreos.com/1"},
		{"a monitor of the operator's own metrics", []string{"{apiVersion: monitoring.coreos.com/v1, kind: ServiceMonitor}"}, ""},
		{"the real CRD", []string{monitors, "{kind: CustomResourceDefinition, spec: {group: monitoring.coreos.com}}"}, ""},
		{"a webhook's certificate", []string{"{apiVersion: cert-manager.io/v1, kind: Certificate}"}, "cert-manager.io/4"},
		{"a server beside its monitors", []string{strings.Replace(monitors, "podmonitors", "podmonitors, prometheuses", 1)}, "monitoring.coreos.com/2"},
		{"a rule for everything", []string{"{kind: ClusterRole, rules: [{apiGroups: ['*'], resources: ['*']}]}"}, all},
		{"a rule for one resource of any group", []string{"{kind: ClusterRole, rules: [{apiGroups: ['*'], resources: [pods]}]}"}, ""},
		{"cluster-admin", []string{"{kind: ClusterRoleBinding, roleRef: {kind: ClusterRole, name: cluster-admin}}"}, all},
	} {
		t.Run(test.name, func(t *testing.T) {
			var manifests []json.RawMessage
			for _, text := range test.manifests {
				encoded, err := yaml.YAMLToJSON([]byte(text))
				if err != nil {
					t.Fatal(err)
				}
				manifests = append(manifests, encoded)
			}
			var got []string
			for _, group := range standin.Needed(manifests) {
				got = append(got, fmt.Sprint(group.Name, "/", len(group.CRDs())))
			}
			if strings.Join(got, " ") != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}
