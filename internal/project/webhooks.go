package project

import (
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
)

func (m manifest) isWebhookConfiguration() bool {
	return m.is(admissionv1.GroupName, "MutatingWebhookConfiguration") || m.is(admissionv1.GroupName, "ValidatingWebhookConfiguration")
}

// withoutForeignWebhooks leaves out the webhooks and APIServices that another workload than the operator's
// serves. Its pods are simulated, so every call would fail. There is a note for each.
func withoutForeignWebhooks(manifests []manifest, operator operatorDeployment) (kept []manifest, notes []string) {
	serverOf := func(object map[string]any, path ...string) string {
		fields, _, _ := unstructured.NestedMap(object, path...)
		var service admissionv1.ServiceReference // that of a CRD or an APIService has the same keys
		if runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &service) != nil {
			return ""
		}
		return foreignServer(service, manifests, operator)
	}
	const why = "is left out, since the %s serves it and only the operator's runs."
	for _, m := range manifests {
		switch {
		case m.isWebhookConfiguration():
			m.Unstructured = m.DeepCopy()
			hooks, _ := m.Object["webhooks"].([]any)
			own := slices.DeleteFunc(hooks, func(hook any) bool {
				fields, _ := hook.(map[string]any)
				server := serverOf(fields, "clientConfig", "service")
				if server != "" {
					notes = append(notes, fmt.Sprintf("The webhook %v "+why+" Resources are stored without its checks and defaults.", fields["name"], server))
				}
				return server != ""
			})
			if len(own) < len(hooks) {
				m.Object["webhooks"] = own
			}
		case m.is(apiextensionsv1.GroupName, "CustomResourceDefinition"):
			if server := serverOf(m.Object, "spec", "conversion", "webhook", "clientConfig", "service"); server != "" {
				m.Unstructured = m.DeepCopy()
				unstructured.RemoveNestedField(m.Object, "spec", "conversion")
				notes = append(notes, fmt.Sprintf("The conversion webhook of %s "+why+" A conversion changes only the apiVersion, so write samples in the stored version.", m.GetName(), server))
			}
		case m.is("apiregistration.k8s.io", "APIService"):
			if server := serverOf(m.Object, "spec", "service"); server != "" {
				notes = append(notes, fmt.Sprintf("The %s "+why, m.ref(), server))
				continue
			}
		}
		kept = append(kept, m)
	}
	return kept, notes
}

// foreignServer names the workload behind a Service, if that is not the operator. It returns "" where the manifests
// do not tell, as when the operator creates the Service, or labels its own pod.
func foreignServer(ref admissionv1.ServiceReference, manifests []manifest, operator operatorDeployment) string {
	i := slices.IndexFunc(manifests, func(m manifest) bool {
		return m.is(corev1.GroupName, "Service") && m.GetName() == ref.Name && m.namespace() == ref.Namespace
	})
	var service corev1.Service
	if i < 0 || manifests[i].into(&service) != nil || len(service.Spec.Selector) == 0 {
		return ""
	}
	selects := func(m manifest, pod corev1.PodTemplateSpec) bool {
		return m.namespace() == ref.Namespace && labels.SelectorFromSet(service.Spec.Selector).Matches(labels.Set(pod.Labels))
	}
	port := targetPort(service, ptr.Deref(ref.Port, 443))
	selectsOperator := selects(operator.manifest, operator.spec.Template)
	if selectsOperator && declares(operator.spec.Template, port) {
		return ""
	}
	for _, m := range manifests {
		var workload struct {
			Spec struct {
				Template corev1.PodTemplateSpec `json:"template"`
			} `json:"spec"`
		}
		if m.GroupVersionKind().Group != appsv1.GroupName || m.isSameObject(operator.manifest) || m.into(&workload) != nil {
			continue
		}
		// If a loose selector matches both, the port decides.
		if pod := workload.Spec.Template; selects(m, pod) && (!selectsOperator || declares(pod, port)) {
			return m.GetKind() + " " + m.GetName()
		}
	}
	return ""
}

func targetPort(service corev1.Service, port int32) intstr.IntOrString {
	for _, p := range service.Spec.Ports {
		if p.Port == port && (p.TargetPort.StrVal != "" || p.TargetPort.IntVal != 0) {
			return p.TargetPort
		}
	}
	return intstr.FromInt32(port)
}

func declares(pod corev1.PodTemplateSpec, port intstr.IntOrString) bool {
	return slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool {
		return slices.ContainsFunc(c.Ports, func(p corev1.ContainerPort) bool {
			return port == intstr.FromString(p.Name) || port == intstr.FromInt32(p.ContainerPort)
		})
	})
}
