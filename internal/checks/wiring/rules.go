package wiring

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/podspec"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/objects"
)

var (
	serviceSelector = rule{sort: "Service selector", severity: check.Warning, needsAll: true, broken: "A Service's selector matches no pod, so it has no endpoints."}
	namedPort       = rule{sort: "Service port name", severity: check.Warning, broken: "A Service names a target port that none of its pods has."}
	numberedPort    = rule{sort: "Service port number", severity: check.Warning, onlyIfUsual: true, broken: "With this spec, a Service's target port is no longer one that its pods declare."}
	probePort       = rule{sort: "probe port name", severity: check.Error, broken: "A probe names a port that its container has not got, so it can never succeed."}
	probeNumber     = rule{sort: "probe port number", severity: check.Warning, onlyIfUsual: true, broken: "With this spec, a probe's port is no longer one that its pod declares."}
	backendService  = rule{sort: "Ingress Service", severity: check.Warning, needsAll: true, broken: "An Ingress leads to a Service that does not exist."}
	backendPort     = rule{sort: "Ingress port", severity: check.Error, broken: "An Ingress leads to a port that its Service has not got."}
	governing       = rule{sort: "StatefulSet Service", severity: check.Warning, needsAll: true, broken: "A StatefulSet names a Service that does not exist, so its pods have no names in DNS."}
	scaleTarget     = rule{sort: "autoscaler target", severity: check.Error, needsAll: true, broken: "An autoscaler names a workload that does not exist."}
	podInput        = rule{sort: "pod input", severity: check.Warning, broken: "A pod cannot start, since it needs a ConfigMap or a Secret that does not exist."}
	podKey          = rule{sort: "pod key", severity: check.Error, broken: "A pod cannot start, since it needs a key that the operator's own ConfigMap or Secret has not got."}
	podVolume       = rule{sort: "pod volume", severity: check.Error, broken: "A container mounts a volume that its pod has not got, so no pod can be made."}
	podAccount      = rule{sort: "ServiceAccount", severity: check.Warning, broken: "No pod can be made, since its ServiceAccount does not exist."}
	budgetSelector  = rule{sort: "budget selector", severity: check.Warning, needsAll: true, broken: "A disruption budget's selector matches no pod, so it protects none."}
	blocksDrain     = rule{sort: "budget", severity: check.Warning, needsAll: true, broken: "With every pod ready, a disruption budget that the operator chose allows no eviction, so a node with such a pod cannot be drained."}
)

// wiresOf leaves out those that cannot be judged yet.
func wiresOf(c children) []wire {
	all := slices.Concat(serviceWires(c), ingressWires(c), workloadWires(c), budgetWires(c))
	for _, source := range c.pods {
		all = slices.Concat(all, probeWires(source), inputWires(c, source))
	}
	all = slices.DeleteFunc(all, func(w wire) bool { return w.needsAll && !w.holds && !c.complete })
	slices.SortStableFunc(all, func(a, b wire) int { return strings.Compare(a.from.String()+a.place, b.from.String()+b.place) })
	return all
}

func selectorWire(c children, r rule, from *objects.Object, selector map[string]string) []wire {
	if len(selector) == 0 || len(c.pods) == 0 {
		return nil
	}
	selected := c.selected(from.Ref.Namespace, labels.SelectorFromSet(selector))
	w := r.wire(from.Ref, "spec.selector", len(selected) > 0)
	w.got = labels.Set(selector).String()
	for _, source := range selected {
		w.selects = append(w.selects, source.matches(labels.SelectorFromSet(selector))...)
	}
	for _, key := range slices.Sorted(maps.Keys(selector)) {
		// Only a label that no pod has can be the user's mistake.
		if len(c.selected(from.Ref.Namespace, labels.SelectorFromSet(labels.Set{key: selector[key]}))) == 0 {
			w.names = append(w.names, selector[key])
		}
	}
	w.onlyIfUsual = !c.knowsLabels(selector)
	return []wire{w}
}

func serviceWires(c children) (wires []wire) {
	for _, o := range c.made("Service") {
		spec := decode[corev1.Service](o).Spec
		wires = append(wires, selectorWire(c, serviceSelector, o, spec.Selector)...)
		selected := c.selected(o.Ref.Namespace, labels.SelectorFromSet(spec.Selector))
		for _, port := range spec.Ports {
			if len(spec.Selector) == 0 || len(selected) == 0 {
				break
			}
			declared := slices.ContainsFunc(selected, func(source podSource) bool { return declares(source.containers(), port.TargetPort) })
			r := numberedPort
			if port.TargetPort.Type == intstr.String {
				r = namedPort
			}
			wires = append(wires, r.wire(o.Ref, fmt.Sprintf("spec.ports[name=%s].targetPort", port.Name), declared, port.TargetPort.String()))
		}
	}
	return wires
}

func declares(containers []corev1.Container, port intstr.IntOrString) bool {
	return slices.ContainsFunc(containers, func(c corev1.Container) bool {
		return slices.ContainsFunc(c.Ports, func(p corev1.ContainerPort) bool {
			return port == intstr.FromInt32(p.ContainerPort) || port == intstr.FromString(p.Name)
		})
	})
}

func probeWires(source podSource) (wires []wire) {
	for _, c := range source.containers() {
		for name, probe := range map[string]*corev1.Probe{"livenessProbe": c.LivenessProbe, "readinessProbe": c.ReadinessProbe, "startupProbe": c.StartupProbe} {
			var port intstr.IntOrString
			switch {
			case probe != nil && probe.HTTPGet != nil:
				port = probe.HTTPGet.Port
			case probe != nil && probe.TCPSocket != nil:
				port = probe.TCPSocket.Port
			default:
				continue
			}
			place := fmt.Sprintf("containers[name=%s].%s", c.Name, name)
			if port.Type == intstr.String {
				wires = append(wires, probePort.wire(source.ref, place, declares([]corev1.Container{c}, port), port.String()))
			} else {
				wires = append(wires, probeNumber.wire(source.ref, place, declares(source.containers(), port), port.String()))
			}
		}
	}
	return wires
}

func ingressWires(c children) (wires []wire) {
	for _, o := range c.made("Ingress") {
		ingress := decode[networkingv1.Ingress](o)
		spec := ingress.Spec
		backends := []*networkingv1.IngressBackend{spec.DefaultBackend}
		for _, r := range spec.Rules {
			for _, path := range ptr.Deref(r.HTTP, networkingv1.HTTPIngressRuleValue{}).Paths {
				backends = append(backends, &path.Backend)
			}
		}
		for _, backend := range backends {
			if backend == nil || backend.Service == nil {
				continue
			}
			name, port := backend.Service.Name, backend.Service.Port
			if isAction(ingress, name) {
				continue
			}
			service := c.find("Service", o.Ref.Namespace, name)
			if wires = append(wires, backendService.wireTo(o.Ref, "backend.service.name", "Service", name, service != nil)); service == nil {
				continue
			}
			serves := decode[corev1.Service](service).Spec
			isServed := serves.Type == corev1.ServiceTypeExternalName || slices.ContainsFunc(serves.Ports, func(p corev1.ServicePort) bool {
				return p.Port == port.Number || port.Name != "" && p.Name == port.Name
			})
			wires = append(wires, backendPort.wire(o.Ref, "backend.service.port", isServed, cmp.Or(port.Name, fmt.Sprint(port.Number))))
		}
	}
	return wires
}

// isAction reports whether an annotation says what a backend is, as with AWS's load balancer controller.
func isAction(ingress networkingv1.Ingress, backend string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(ingress.Annotations)), func(key string) bool { return strings.HasSuffix(key, "."+backend) })
}

func workloadWires(c children) (wires []wire) {
	for _, o := range c.made("StatefulSet") {
		if name := decode[appsv1.StatefulSet](o).Spec.ServiceName; name != "" {
			wires = append(wires, governing.wireTo(o.Ref, "spec.serviceName", "Service", name, c.has("Service", o.Ref.Namespace, name)))
		}
	}
	for _, o := range c.made("HorizontalPodAutoscaler") {
		target := decode[autoscalingv2.HorizontalPodAutoscaler](o).Spec.ScaleTargetRef
		wires = append(wires, scaleTarget.wireTo(o.Ref, "spec.scaleTargetRef", target.Kind, target.Name, c.has(target.Kind, o.Ref.Namespace, target.Name)))
	}
	return wires
}

// inputWires are broken only if the pods show it, since no trace has what was installed with the operator.
func inputWires(c children, source podSource) (wires []wire) {
	var references []podspec.Reference
	volumes := slices.Clone(source.claims)
	for _, volume := range source.Spec.Volumes {
		references, volumes = append(references, podspec.VolumeReferences(volume)...), append(volumes, volume.Name)
	}
	for _, container := range source.containers() {
		references = append(references, podspec.EnvReferences(container)...)
		for _, mount := range container.VolumeMounts {
			wires = append(wires, podVolume.wire(source.ref, "volumeMounts[name="+mount.Name+"]", slices.Contains(volumes, mount.Name), mount.Name))
		}
	}
	waitsFor := func(name string) bool {
		return slices.ContainsFunc(source.running, func(pod corev1.Pod) bool { return strings.Contains(objects.WhyPending(pod), name) })
	}
	for _, ref := range references {
		place, input := ref.Kind+" "+ref.Name, c.find(ref.Kind, source.ref.Namespace, ref.Name)
		wires = append(wires, podInput.wireTo(source.ref, place, ref.Kind, ref.Name, ref.Optional || input != nil || c.awaitsOthers || !waitsFor(ref.Name)))
		for _, item := range ref.Items {
			if input != nil && input.Creator == trace.Operator && c.complete {
				content := decode[struct{ Data, BinaryData map[string]string }](input)
				keys := labels.Merge(content.Data, content.BinaryData) // one with none is there for another controller to fill
				wires = append(wires, podKey.wire(source.ref, place, ref.Optional || len(keys) == 0 || keys.Has(item.Key), item.Key))
			}
		}
	}
	if name := source.Spec.ServiceAccountName; name != "" && name != "default" && objects.IsWorkload(source.ref.Kind) {
		hasNoPods := len(source.running) == 0 && slices.Contains(c.all.Stalled(), source.ref) && source.Spec.PriorityClassName == "" && source.Spec.RuntimeClassName == nil
		wires = append(wires, podAccount.wireTo(source.ref, "serviceAccountName", "ServiceAccount", name, !hasNoPods || c.awaitsOthers || c.has("ServiceAccount", source.ref.Namespace, name)))
	}
	return wires
}

func budgetWires(c children) (wires []wire) {
	for _, o := range c.made("PodDisruptionBudget") {
		budget := decode[policyv1.PodDisruptionBudget](o)
		if selector := budget.Spec.Selector; selector != nil && len(selector.MatchExpressions) == 0 {
			wires = append(wires, selectorWire(c, budgetSelector, o, selector.MatchLabels)...)
		}
		if s := budget.Status; s.ExpectedPods > 0 && s.CurrentHealthy >= s.ExpectedPods {
			w := blocksDrain.wire(o.Ref, "status.disruptionsAllowed", s.DesiredHealthy < s.CurrentHealthy)
			w.got, w.pods = "0", s.ExpectedPods
			wires = append(wires, w)
		}
	}
	return wires
}
