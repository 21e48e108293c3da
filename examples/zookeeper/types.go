// +kubebuilder:object:generate=true
// +groupName=zookeeper.example.org
// +versionName=v1

package main

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

//go:generate controller-gen object crd paths=. output:crd:dir=deploy

// An Ensemble is a ZooKeeper cluster. Its name must fit into those of its Services.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:validation:XValidation:rule="self.metadata.name.matches('^[a-z][-a-z0-9]{0,49}$')",message="the name must start with a letter, and have no dots and at most 50 characters"
type Ensemble struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              EnsembleSpec   `json:"spec"`
	Status            EnsembleStatus `json:"status,omitempty"`
}

// EnsembleSpec is what the user asks for.
type EnsembleSpec struct {
	// Replicas is the number of members. Membership is static: a safe resize takes
	// ZooKeeper's own reconfig command, which this operator does not speak.
	// +kubebuilder:default=3
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=7
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="the membership is immutable"
	Replicas int32 `json:"replicas,omitempty"`

	// Image must have zkServer.sh on its PATH.
	// +kubebuilder:default="zookeeper:3.9"
	// +kubebuilder:validation:Pattern=`^\S+$`
	Image string `json:"image,omitempty"`

	// Storage is the size of each member's volume.
	// +kubebuilder:default="1Gi"
	// +kubebuilder:validation:MaxLength=8
	// +kubebuilder:validation:Pattern=`^[1-9][0-9]*(Mi|Gi|Ti)$`
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="a StatefulSet's claim template is immutable"
	Storage string `json:"storage,omitempty"`

	// DomainName has external-dns publish the members as NAME-headless.DOMAIN.
	// +kubebuilder:validation:MaxLength=190
	DomainName string `json:"domainName,omitempty"`

	NodeSelector       map[string]string `json:"nodeSelector,omitempty"`
	Config             Config            `json:"config,omitempty"`
	ClientService      Service           `json:"clientService,omitempty"`
	HeadlessService    Service           `json:"headlessService,omitempty"`
	AdminServerService AdminService      `json:"adminServerService,omitempty"`
}

// Config goes into zoo.cfg. A change restarts the members, one at a time.
type Config struct {
	// TickTime is in milliseconds.
	// +kubebuilder:validation:Minimum=1
	TickTime *int32 `json:"tickTime,omitempty"`

	// MaxClientCnxns limits the connections from one address. 0 is no limit.
	// +kubebuilder:validation:Minimum=0
	MaxClientCnxns *int32 `json:"maxClientCnxns,omitempty"`
}

// Service customises one of the ensemble's Services.
type Service struct {
	Annotations map[string]string `json:"annotations,omitempty"`
}

// AdminService customises the Service of ZooKeeper's AdminServer.
type AdminService struct {
	Service `json:",inline"`

	// External makes it a LoadBalancer.
	External bool `json:"external,omitempty"`
}

// EnsembleStatus says whether the children are rolled out.
type EnsembleStatus struct {
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// EnsembleList is a list of Ensembles.
// +kubebuilder:object:root=true
type EnsembleList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Ensemble `json:"items"`
}
