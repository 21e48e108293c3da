package wiring_test

import (
	"testing"

	"github.com/seatrial/seatrial/internal/checks/checktest"
	. "github.com/seatrial/seatrial/internal/checks/checktest/script"
	"github.com/seatrial/seatrial/internal/checks/wiring"
)

func pods(container string) Operator {
	return Syncs("Deployment app", "spec: {template: {metadata: {labels: {app: shop}}, spec: {containers: [{name: app, "+container+"}]}}}")
}

func service(selector, target string) Operator {
	return Syncs("Service web", "spec: {selector: {"+selector+"}, ports: [{name: web, port: 80, targetPort: "+target+"}]}")
}

func ingress(name, port string) Operator {
	return Syncs("Ingress web", "spec: {rules: [{http: {paths: [{backend: {service: {name: "+name+", port: {"+port+"}}}}]}}]}")
}

var (
	app = pods("ports: [{name: http, containerPort: 8080}]")
	web = service("app: shop", "http")
)

func TestTheSample(t *testing.T) {
	s := checktest.Of(wiring.Check)
	s.Test(t, "all is wired", All(app, web, ingress("web", "number: 80")), "passed")
	s.Test(t, "nothing refers to anything", app, "skipped")

	s.Test(t, "a selector that matches nothing", All(app, service("app: other", "http")), "warning: Service selector", "app=other")
	s.Test(t, "a role that the application would set", All(app, web, Syncs("Service main", "spec: {selector: {app: shop, role: main}}")), "passed")
	s.Test(t, "pods that may come once the application answers", All(app, web, Syncs("Service next", "spec: {selector: {app: next}}"), Dials), "passed")

	s.Test(t, "a port's name", All(app, service("app: shop", "https")), "warning: Service port name", "got https")
	s.Test(t, "a port need not be declared", All(app, service("app: shop", "9090")), "passed")
	s.Test(t, "a probe's port", pods("readinessProbe: {httpGet: {port: health}}"), "error: probe port name")
	s.Test(t, "an Ingress's Service", All(app, web, ingress("other", "number: 80")), "warning: Ingress Service")
	s.Test(t, "an Ingress's port", All(app, web, ingress("web", "number: 8080")), "error: Ingress port")
	s.Test(t, "a StatefulSet's Service", Syncs("StatefulSet db", "spec: {serviceName: db}"), "warning: StatefulSet Service")
	s.Test(t, "an autoscaler's target", All(app, Syncs("HorizontalPodAutoscaler app", "spec: {scaleTargetRef: {kind: StatefulSet, name: app}}")), "error: autoscaler target")
	s.Test(t, "a volume", pods("volumeMounts: [{name: data}]"), "error: pod volume")
	s.Test(t, "a key", All(Syncs("ConfigMap c", "data: {a: b}"), pods("env: [{name: X, valueFrom: {configMapKeyRef: {name: c, key: x}}}]")), "error: pod key")
	s.Test(t, "an optional key", All(Syncs("ConfigMap c", "data: {a: b}"), pods("env: [{name: X, valueFrom: {configMapKeyRef: {name: c, key: x, optional: true}}}]")), "passed")
	s.Test(t, "a ServiceAccount", Syncs("Deployment app", "spec: {template: {spec: {serviceAccountName: app, containers: [{name: app}]}}}"), "warning: ServiceAccount")
	s.Test(t, "one that hides no other", All(app, service("app: shop", "https"), ingress("web", "name: other")), "error: Ingress port; warning: Service port name")
}

func TestADisruptionBudget(t *testing.T) {
	budget := func(needed string) Operator {
		return All(app, Syncs("PodDisruptionBudget app", "spec: {selector: {matchLabels: {app: shop}}}, status: {expectedPods: 3, currentHealthy: 3, desiredHealthy: "+needed+"}"))
	}
	s := checktest.Of(wiring.Check)
	s.Test(t, "one pod may go", budget("2"), "passed")
	s.Test(t, "none may", budget("3"), "warning: budget", "cannot be drained")
	checktest.Of(wiring.Check, checktest.Edit("spec.tier", "minAvailable: 3, tier: a", "minAvailable: 3, tier: b")).Test(t, "the user chose that", budget("3"), "passed")
}

func TestWhatAnEditBreaks(t *testing.T) {
	port := checktest.Of(wiring.Check, checktest.Edit("spec.port", "port: 8080", "port: 9000"))
	listens := func(c *Cluster) {
		c.Sync("Deployment app", "spec: {template: {metadata: {labels: {app: shop}}, spec: {containers: [{name: app, ports: [{containerPort: ?}]}]}}}", c.Spec("port"))
	}
	port.Test(t, "the Service keeps the default", All(listens, service("app: shop", "8080")), "warning: Service port number", "spec.port")
	port.Test(t, "it follows", All(listens, func(c *Cluster) {
		c.Sync("Service web", "spec: {selector: {app: shop}, ports: [{name: web, port: 80, targetPort: ?}]}", c.Spec("port"))
	}), "passed")

	tier := checktest.Of(wiring.Check)
	tier.Test(t, "the user names what is not there", func(c *Cluster) {
		c.Sync("Service silver", "")
		c.Sync("StatefulSet db", "spec: {serviceName: ?}", c.Spec("tier"))
	}, "passed")
	tier.Test(t, "the user switches a child off", All(When(Has("tier", "silver"), Syncs("Service db", "")), Syncs("StatefulSet db", "spec: {serviceName: db}")), "passed")
}
