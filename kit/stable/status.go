// Package stable tells whether an object is really rolled out.
//
// [Of] judges one object, [Ready] turns the outcome of a sync into its owner's Ready
// condition, and [Wait] watches a rollout to its end.
//
// One object cannot show everything. A workload's status does not say that its pods
// cannot start, so Of calls it progressing where Wait, which sees the pods, calls it
// failed. A custom resource that has no observedGeneration is taken at its word.
package stable

import (
	"fmt"
	"reflect"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
)

// A State is where an object stands in its rollout.
type State string

// The states.
const (
	Stable      State = "stable"      // what the spec asks for is in place
	Progressing State = "progressing" // not yet
	Paused      State = "paused"      // not until someone resumes it
	Failed      State = "failed"      // not without a change
	Unknown     State = "unknown"     // the object does not say
)

// A Status is the verdict on one object.
type Status struct {
	// State is the verdict itself.
	State State

	// Reason is for people, and says what Have and Want count.
	Reason string

	// Have and Want are the numbers that decided, or 0 where none did.
	Have, Want int64
}

// String is like "progressing: pods updated (have 1, want 3)".
func (s Status) String() string {
	if s.Have == 0 && s.Want == 0 {
		return fmt.Sprintf("%s: %s", s.State, s.Reason)
	}
	return fmt.Sprintf("%s: %s (have %d, want %d)", s.State, s.Reason, s.Have, s.Want)
}

// Of judges obj, typed or unstructured, without asking the cluster.
// A typed object of Kubernetes' own need not have its kind set.
//
// A Deployment keeps ProgressDeadlineExceeded for a while after it is mended. If its
// managed fields show an edit since then, it is progressing until another deadline has
// passed. Without managed fields it is failed, and only [Wait] can tell the two apart.
func Of(obj runtime.Object) Status {
	if v := reflect.ValueOf(obj); !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil() {
		return Status{State: Unknown, Reason: "there is no object"}
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	if err != nil {
		return Status{State: Unknown, Reason: err.Error()}
	}
	o := node{content}
	if o.at("metadata", "deletionTimestamp").exists() {
		return Status{State: Progressing, Reason: "it is being deleted"}
	}
	if rule, ok := rules[kindOf(obj).String()]; ok {
		return rule(o)
	}
	return byConditions(o)
}

func kindOf(obj runtime.Object) schema.GroupKind {
	if _, ok := obj.(*apiextensionsv1.CustomResourceDefinition); ok {
		return apiextensionsv1.Kind("CustomResourceDefinition")
	}
	if kinds, _, err := scheme.Scheme.ObjectKinds(obj); err == nil {
		return kinds[0].GroupKind()
	}
	return obj.GetObjectKind().GroupVersionKind().GroupKind()
}

var rules = map[string]func(node) Status{
	"CronJob.batch": cronJob,
	"CustomResourceDefinition.apiextensions.k8s.io": definition,
	"DaemonSet.apps":             observed(daemonSet),
	"Deployment.apps":            observed(deployment),
	"Ingress.networking.k8s.io":  loadBalancer,
	"Job.batch":                  job,
	"PersistentVolume":           volume,
	"PersistentVolumeClaim":      claim,
	"Pod":                        pod,
	"PodDisruptionBudget.policy": observed(disruptionBudget),
	"ReplicaSet.apps":            observed(replicaSet),
	"ReplicationController":      observed(replicaSet),
	"Service":                    service,
	"StatefulSet.apps":           observed(statefulSet),

	"CSIDriver.storage.k8s.io":                     exists,
	"ClusterRole.rbac.authorization.k8s.io":        exists,
	"ClusterRoleBinding.rbac.authorization.k8s.io": exists,
	"ConfigMap":                                                   exists,
	"ControllerRevision.apps":                                     exists,
	"EndpointSlice.discovery.k8s.io":                              exists,
	"Endpoints":                                                   exists,
	"FlowSchema.flowcontrol.apiserver.k8s.io":                     exists,
	"HorizontalPodAutoscaler.autoscaling":                         exists,
	"IngressClass.networking.k8s.io":                              exists,
	"Lease.coordination.k8s.io":                                   exists,
	"LimitRange":                                                  exists,
	"MutatingAdmissionPolicy.admissionregistration.k8s.io":        exists,
	"MutatingAdmissionPolicyBinding.admissionregistration.k8s.io": exists,
	"MutatingWebhookConfiguration.admissionregistration.k8s.io":   exists,
	"Namespace":                       exists,
	"NetworkPolicy.networking.k8s.io": exists,
	"PodTemplate":                     exists,
	"PriorityClass.scheduling.k8s.io": exists,
	"PriorityLevelConfiguration.flowcontrol.apiserver.k8s.io": exists,
	"ResourceQuota":                         exists,
	"Role.rbac.authorization.k8s.io":        exists,
	"RoleBinding.rbac.authorization.k8s.io": exists,
	"RuntimeClass.node.k8s.io":              exists,
	"Secret":                                exists,
	"ServiceAccount":                        exists,
	"StorageClass.storage.k8s.io":           exists,
	"ValidatingAdmissionPolicy.admissionregistration.k8s.io":        exists,
	"ValidatingAdmissionPolicyBinding.admissionregistration.k8s.io": exists,
	"ValidatingWebhookConfiguration.admissionregistration.k8s.io":   exists,
	"VolumeAttributesClass.storage.k8s.io":                          exists,
}
