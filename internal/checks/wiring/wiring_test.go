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

	isSilver = Has("tier", "silver")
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
	s.Test(t, "one that another project's controller may make", All(app, web, ingress("other", "number: 80"), Syncs("Prometheus p", "")), "passed")
	s.Test(t, "an Ingress's port", All(app, web, ingress("web", "number: 8080")), "error: Ingress port")
	s.Test(t, "an ExternalName needs no ports", All(app, Syncs("Service web", "spec: {type: ExternalName}"), ingress("web", "number: 443")), "passed")
	s.Test(t, "a backend that an annotation describes", All(app, web,
		Syncs("Ingress web", "metadata: {annotations: {example.com/actions.redirect: x}}, spec: {defaultBackend: {service: {name: redirect}}}")), "passed")
	s.Test(t, "a StatefulSet's Service", Syncs("StatefulSet db", "spec: {serviceName: db}"), "warning: StatefulSet Service")
	s.Test(t, "an autoscaler's target", All(app, Syncs("HorizontalPodAutoscaler app", "spec: {scaleTargetRef: {kind: StatefulSet, name: app}}")), "error: autoscaler target")
	s.Test(t, "a volume", pods("volumeMounts: [{name: data}]"), "error: pod volume")
	s.Test(t, "a key", All(Syncs("ConfigMap c", "data: {a: b}"), pods("env: [{name: X, valueFrom: {configMapKeyRef: {name: c, key: x}}}]")), "error: pod key")
	s.Test(t, "a key that another controller fills in", All(Syncs("ConfigMap c", ""), pods("env: [{name: X, valueFrom: {configMapKeyRef: {name: c, key: x}}}]")), "passed")
	s.Test(t, "an optional key", All(Syncs("ConfigMap c", "data: {a: b}"), pods("env: [{name: X, valueFrom: {configMapKeyRef: {name: c, key: x, optional: true}}}]")), "passed")
	needsAccount := Syncs("Deployment app", "spec: {template: {spec: {serviceAccountName: app, containers: [{name: app}]}}}")
	s.Test(t, "a ServiceAccount", needsAccount, "warning: ServiceAccount")
	s.Test(t, "one that may come once the application answers", All(needsAccount, Dials), "passed")
	s.Test(t, "one that hides no other", All(app, service("app: shop", "https"), ingress("web", "name: other")), "error: Ingress port; warning: Service port name")
}

func TestADisruptionBudget(t *testing.T) {
	budgetOf := func(pods, needed string) Operator {
		return All(app, Syncs("PodDisruptionBudget app", "spec: {selector: {matchLabels: {app: shop}}}, status: {expectedPods: "+pods+", currentHealthy: "+pods+", desiredHealthy: "+needed+"}"))
	}
	budget := func(needed string) Operator { return budgetOf("3", needed) }
	s := checktest.Of(wiring.Check)
	s.Test(t, "one pod may go", budget("2"), "passed")
	s.Test(t, "none may", budget("3"), "warning: budget", "cannot be drained")
	s.Test(t, "none may after an edit", All(When(isSilver, budget("2")), When(Not(isSilver), budget("3"))), "warning: budget", "spec.tier")
	s.Test(t, "the user asks for too few pods", All(When(isSilver, budget("2")), When(Not(isSilver), budgetOf("2", "2"))), "passed")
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
	reader := func(role string) Operator {
		return Syncs("Deployment reader", "spec: {template: {metadata: {labels: {app: "+role+"}}, spec: {containers: [{name: app}]}}}")
	}
	reads := Syncs("Service reads", "spec: {selector: {app: reader}}")
	tier.Test(t, "a Service outlasts the pods that the user has switched off", All(app, reads, When(isSilver, reader("reader"))), "passed")
	tier.Test(t, "they are there, with another label", All(app, reads, When(isSilver, reader("reader")), When(Not(isSilver), reader("other"))), "warning: Service selector")
	tier.Test(t, "the user switches a child off", All(When(isSilver, Syncs("Service db", "")), Syncs("StatefulSet db", "spec: {serviceName: db}")), "passed")
}
