package project

import (
	"fmt"
	"strings"
	"testing"
)

func TestWhatAnotherWorkloadServesIsLeftOut(t *testing.T) {
	crd, _, _ := strings.Cut(install, "---")
	const service = "service: {name: hooks, namespace: default}"
	manifests := crd + "  conversion: {strategy: Webhook, webhook: {clientConfig: {" + service + "}}}\n" + `---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: a},
  webhooks: [{name: a.example.com, clientConfig: {` + service + `}}, {name: b.example.com, clientConfig: {service: {name: unknown, namespace: default}}}]}
---
{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.example.org}, spec: {` + service + `}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: manager},
  spec: {template: {metadata: {labels: {app: shop, part: manager}}, spec: {containers: [{name: a, ports: [{containerPort: 8080}]}]}}}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: admission},
  spec: {template: {metadata: {labels: {app: shop, part: admission}}, spec: {containers: [{name: a, ports: [{name: tls, containerPort: 9443}]}]}}}}
---
{apiVersion: v1, kind: Service, metadata: {name: hooks}, spec: {selector: {%s}, ports: [{port: 443, targetPort: %s}]}}`
	for name, test := range map[string]struct {
		selector, port string
		leftOut        bool
	}{
		"the other's pods":                {"part: admission", "8080", true},
		"the operator's pod":              {"part: manager", "9443", false},
		"both, at the other's port":       {"app: shop", "9443", true},
		"both, at its named port":         {"app: shop", "tls", true},
		"both, at the operator's port":    {"app: shop", "8080", false},
		"both, at an undeclared port":     {"app: shop", "1", false},
		"a label that a pod gives itself": {"leader: 'yes'", "9443", false},
	} {
		p := must(load(t, files{"install.yaml": fmt.Sprintf(manifests, test.selector, test.port)}))
		all := fmt.Sprintf("%s", p.Current.Manifests)
		calls, notes := strings.Count(all, `"service":{"name":"hooks"`), strings.Count(strings.Join(p.Notes, ""), "since the Deployment admission serves it")
		if calls+notes != 3 || (notes == 3) != test.leftOut || (calls == 3) == test.leftOut || !strings.Contains(all, "b.example.com") {
			t.Errorf("%s: got the notes %q for %s", name, p.Notes, all)
		}
	}
}
