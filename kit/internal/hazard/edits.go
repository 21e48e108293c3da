package hazard

import "k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

// edit is the row in which a child goes from base with one patch to base with another.
func edit(name, base, from, to, path, want string) Row {
	return Row{name, func(x *Trial) {
		x.sync(x.Object(base, from))
		x.sync(x.Object(base, to))
		x.has(x.Object(base, to), path, want)
	}}
}

var editRows = []Row{
	edit("An added annotation arrives", Service, "{}", "metadata: {annotations: {a: one}}", "metadata.annotations.a", "one"),
	edit("A removed annotation goes", Service, "metadata: {annotations: {a: one, b: two}}", "metadata: {annotations: {b: two}}", "metadata.annotations.a", absent),
	edit("A removed field of the spec goes", Deployment, pod("nodeSelector: {disk: ssd}"), "{}", "spec.template.spec.nodeSelector", absent),
	edit("A key removed from `stringData` goes", secret, "{}", "stringData: {b: null}", "data", "{a: MQ==}"),
	edit("A removed `serviceAccountName` goes", Deployment, pod("serviceAccountName: robot"), "{}", "spec.template.spec.serviceAccountName", absent),
	{"Others' annotations, labels, finalizers and restart marks stay", func(x *Trial) {
		web := x.Object(Deployment, "metadata: {labels: {mine: a}, annotations: {mine: a}}")
		x.sync(web)
		x.editAs("other", web, `{metadata: {labels: {theirs: b}, annotations: {theirs: b}, finalizers: [example.org/hold]},
  spec: {template: {metadata: {annotations: {restartedAt: now}}}}}`)
		x.sync(x.Object(Deployment, container("args: [--new]")))
		x.has(web, "spec.template.spec.containers.0.args", "[--new]")
		x.has(web, "metadata.labels.theirs", "b")
		x.has(web, "metadata.annotations.theirs", "b")
		x.has(web, "metadata.finalizers", "[example.org/hold]")
		x.has(web, "spec.template.metadata.annotations.restartedAt", "now")
	}},
	{"An autoscaler's replicas stay", func(x *Trial) {
		web := x.Object(Deployment, "spec: {replicas: null}")
		x.sync(web)
		x.editAs("autoscaler", web, "spec: {replicas: 0}")
		x.sync(x.Object(Deployment, "spec: {replicas: null, minReadySeconds: 1}"))
		x.has(web, "spec.replicas", "0")
	}},
	{"A workload keeps its count when `replicas` is no longer set", func(x *Trial) {
		for _, kind := range []string{"{}", asStatefulSet} {
			x.sync(x.Object(Deployment, kind, "spec: {replicas: 3}"))
			for _, patch := range []string{"spec: {replicas: null}", "spec: {replicas: null, minReadySeconds: 1}"} {
				x.sync(x.Object(Deployment, kind, patch))
				x.has(x.Object(Deployment, kind), "spec.replicas", "3")
			}
			x.sync(x.Object(Deployment, kind))
			x.has(x.Object(Deployment, kind), "spec.replicas", "0")
		}
	}},
	{"A workload keeps the count that an older release set", func(x *Trial) {
		web := x.Object(Deployment, "spec: {replicas: null}")
		x.createAs(FormerManager, x.Object(Deployment, managedBy, "spec: {replicas: 3}"))
		x.sync(web)
		x.has(web, "spec.replicas", "3")
	}},
	{"A recreated workload keeps an autoscaler's count", func(x *Trial) {
		x.recreate = true
		web := x.Object(Deployment, "spec: {replicas: null}")
		x.sync(web)
		x.editAs("autoscaler", web, "spec: {replicas: 3}")
		for _, patch := range []string{"spec: {replicas: null}", "spec: {replicas: null, minReadySeconds: 1}"} {
			x.sync(x.Object(Deployment, otherSelector, patch))
			x.has(web, "spec.replicas", "3")
		}
	}},
	{"A nil value in a Secret or ConfigMap replaces the old one", func(x *Trial) {
		for base, field := range map[string]string{secret: "data", configMap: "binaryData"} {
			u := x.Object(base, "{stringData: null, data: null}", field+": {a: MQ==}")
			x.sync(u)
			u.Object[field] = map[string]any{"a": nil}
			x.sync(u)
			value, _, _ := unstructured.NestedFieldNoCopy(x.Get(u).Object, field, "a")
			expect(value == nil || value == "", "the %s still has %v", u.GetKind(), value)
		}
	}},
	{"Absent stays absent; 0, false and `emptyDir: {}` stay", func(x *Trial) {
		web := x.Object(Deployment, pod(`terminationGracePeriodSeconds: 0, automountServiceAccountToken: false, volumes: [{name: tmp, emptyDir: {}}],
  tolerations: [{key: a, effect: NoExecute, operator: Exists}, {key: b, effect: NoExecute, operator: Exists, tolerationSeconds: 0}]`))
		x.sync(x.Object(Deployment))
		x.sync(web)
		x.has(web, "spec.replicas", "0")
		x.has(web, "spec.template.spec.terminationGracePeriodSeconds", "0")
		x.has(web, "spec.template.spec.automountServiceAccountToken", "false")
		x.has(web, "spec.template.spec.volumes.0.emptyDir", "{}")
		x.has(web, "spec.template.spec.tolerations.0.tolerationSeconds", absent)
		x.has(web, "spec.template.spec.tolerations.1.tolerationSeconds", "0")
	}},
	{"A Service switches between all four types", func(x *Trial) {
		for _, kind := range []string{"ClusterIP", "LoadBalancer", "ClusterIP", "NodePort", "LoadBalancer", "ExternalName", "ClusterIP"} {
			web := x.Object(Service, "spec: {type: "+kind+"}")
			if kind == "ExternalName" {
				web = x.Object(Service, "spec: {type: ExternalName, externalName: example.org}")
			}
			x.sync(web)
			x.has(web, "spec.type", kind)
		}
		x.has(x.Object(Service), "spec.ports.0.nodePort", absent)
	}},
	{"A Deployment switches to Recreate and back", func(x *Trial) {
		web := x.Object(Deployment)
		x.sync(web)
		x.sync(x.Object(Deployment, "spec: {strategy: {type: Recreate}}"))
		x.has(web, "spec.strategy", "{type: Recreate}")
		x.sync(web)
		x.has(web, "spec.strategy.type", "RollingUpdate")
	}},
}

// drift is the row in which a child is edited by hand.
func drift(name, base, wanted, byHand, path, want string) Row {
	return Row{name, func(x *Trial) {
		child := x.Object(base, wanted)
		x.sync(child)
		x.sync(child)
		x.editAs("kubectl-edit", child, byHand)
		x.sync(child)
		x.has(child, path, want)
	}}
}

func (x *Trial) expectRest(children ...object) {
	before := x.Process.Requests.Load()
	x.sync(children...)
	sent := x.Process.Requests.Load() - before
	expect(sent == 0, "%d requests for %d children", sent, len(children))
}

func (x *Trial) assortment() []object {
	return []object{
		x.Object(configMap), x.Object(secret, "{stringData: null, data: {a: MQ==}}"), x.Object(Service), x.Object(Deployment, asStatefulSet),
		x.Object(Deployment, container(`ports: [{containerPort: 53}, {containerPort: 53, protocol: UDP}], resources: {limits: {cpu: 1000m}},
  env: [{name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}], readinessProbe: {tcpSocket: {port: 53}}`)),
	}
}

var restRows = []Row{
	{"No request at rest", func(x *Trial) {
		x.sync(x.assortment()...)
		x.editAs("other", x.Object(Service), "metadata: {annotations: {theirs: b}}")
		x.expectRest(x.assortment()...)
	}},
	{"No request at rest after a restart", func(x *Trial) {
		x.sync(x.assortment()...)
		x.restart()
		x.expectRest(x.assortment()...)
	}},
	{"A deleted child comes back", func(x *Trial) {
		web := x.Object(Service)
		x.sync(web)
		x.sync(web)
		x.must(x.admin.Delete(x.t.Context(), web))
		x.sync(web)
		x.has(web, "spec.selector", "{app: web}")
	}},
	drift("A selector edited by hand is put back", Service, "{}", "spec: {selector: {app: other}}", "spec.selector", "{app: web}"),
	drift("A key removed by hand is put back", configMap, "{}", "data: {a: null}", "data.a", `"1"`),
	drift("A port renumbered by hand is put back", Service, "{}", "spec: {ports: [{name: http, port: 81}]}",
		"spec.ports", "[{name: http, port: 80, protocol: TCP, targetPort: 80}]"),
	drift("A volume's source swapped by hand is put back", Deployment, pod("volumes: [{name: v, secret: {secretName: s}}]"),
		pod("volumes: [{name: v, emptyDir: {}}]"), "spec.template.spec.volumes.0.emptyDir", absent),
}
