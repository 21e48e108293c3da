// +kubebuilder:object:generate=true
// +groupName=tenant.example.org
// +versionName=v1

package main

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

//go:generate controller-gen object crd paths=. output:crd:dir=deploy

// A Tenant is a set of storage servers. Its name and a zone's must together fit the
// 52 characters that a StatefulSet's name can have if it is to get pods.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:validation:XValidation:rule="self.metadata.name.matches('^[a-z][-a-z0-9]{0,35}$')",message="the name must start with a letter, and have no dots and at most 36 characters"
type Tenant struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              TenantSpec   `json:"spec"`
	Status            TenantStatus `json:"status,omitempty"`
}

// TenantSpec is what the user asks for.
type TenantSpec struct {
	// Image is that of the servers.
	// +kubebuilder:validation:Pattern=`^\S+$`
	Image string `json:"image"`

	// Zones may be added and removed. A removed zone's volumes are kept.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=16
	Zones []Zone `json:"zones"`

	Agent Agent `json:"agent"`

	// CredentialsSecret names a Secret with the key password. Without it one is generated.
	CredentialsSecret string `json:"credentialsSecret,omitempty"`
}

// A Zone is a group of like servers.
type Zone struct {
	// Name has no hyphen, so that TENANT-ZONE is never another tenant's.
	// +kubebuilder:validation:MaxLength=15
	// +kubebuilder:validation:Pattern=`^[a-z][a-z0-9]*$`
	Name string `json:"name"`

	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=32
	Servers int32 `json:"servers"`

	// Storage is the size of each server's volume.
	// +kubebuilder:default="1Gi"
	// +kubebuilder:validation:MaxLength=8
	// +kubebuilder:validation:Pattern=`^[1-9][0-9]*(Mi|Gi|Ti)$`
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="a StatefulSet's claim template is immutable"
	Storage string `json:"storage,omitempty"`

	NodeSelector map[string]string `json:"nodeSelector,omitempty"`

	// +kubebuilder:validation:MaxItems=16
	Tolerations []Toleration `json:"tolerations,omitempty"`
}

// A Toleration is a pod's, but for its seconds.
type Toleration struct {
	Key string `json:"key,omitempty"`
	// +kubebuilder:validation:Enum=Exists;Equal
	Operator corev1.TolerationOperator `json:"operator,omitempty"`
	Value    string                    `json:"value,omitempty"`
	// +kubebuilder:validation:Enum=NoSchedule;PreferNoSchedule;NoExecute
	Effect corev1.TaintEffect `json:"effect,omitempty"`

	// TolerationSeconds is how long a pod stays on a tainted node. Absent is for ever.
	TolerationSeconds *Seconds `json:"tolerationSeconds,omitempty"`
}

// Seconds is a time that was given.
type Seconds struct {
	// Seconds of 0 is "evict at once".
	Seconds int64 `json:"seconds"`
}

// Agent is the pod that runs on every node.
type Agent struct {
	// +kubebuilder:validation:Pattern=`^\S+$`
	Image string `json:"image"`
}

// TenantStatus says whether the children are rolled out.
type TenantStatus struct {
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// TenantList is a list of Tenants.
// +kubebuilder:object:root=true
type TenantList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Tenant `json:"items"`
}
