package main

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/examples/internal/byhand"
)

// A Depot is a made-up storage service. deploy/crd.yaml describes its fields.
type Depot struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              DepotSpec   `json:"spec"`
	Status            DepotStatus `json:"status,omitzero"`
}

// DepotSpec is what the user asks for.
type DepotSpec struct {
	Replicas                      *int32              `json:"replicas,omitempty"`
	Image                         string              `json:"image,omitempty"`
	Paused                        bool                `json:"paused,omitempty"`
	LogLevel                      string              `json:"logLevel,omitempty"`
	Compress                      *bool               `json:"compress,omitempty"`
	RetentionBytes                int64               `json:"retentionBytes,omitempty"`
	Shards                        int32               `json:"shards,omitempty"`
	Welcome                       string              `json:"welcome,omitempty"`
	LoginSecret                   string              `json:"loginSecret,omitempty"`
	StorageSize                   *resource.Quantity  `json:"storageSize,omitempty"`
	PodLabels                     map[string]string   `json:"podLabels,omitempty"`
	Tolerations                   []corev1.Toleration `json:"tolerations,omitempty"`
	TerminationGracePeriodSeconds *int64              `json:"terminationGracePeriodSeconds,omitempty"`
	AutomountServiceAccountToken  *bool               `json:"automountServiceAccountToken,omitempty"`
	Service                       *ServiceSpec        `json:"service,omitempty"`
	Backup                        *BackupSpec         `json:"backup,omitempty"`
}

// ServiceSpec shapes the depot's Service.
type ServiceSpec struct {
	Annotations map[string]string `json:"annotations,omitempty"`
	External    bool              `json:"external,omitempty"`
}

// BackupSpec asks for a CronJob.
type BackupSpec struct {
	Enabled  bool   `json:"enabled,omitempty"`
	Schedule string `json:"schedule,omitempty"`
}

// DepotStatus is what the operator has seen.
type DepotStatus struct {
	WarmUpSteps int `json:"warmUpSteps,omitempty"`
	// Only planted bugs set Phase and Noted.
	Phase      string             `json:"phase,omitempty"`
	Noted      string             `json:"noted,omitempty"`
	Heartbeat  metav1.Time        `json:"heartbeat,omitzero"`
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// DepotList is a list of depots.
type DepotList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Depot `json:"items"`
}

// DeepCopyObject implements runtime.Object.
func (d *Depot) DeepCopyObject() runtime.Object { return byhand.Copy(d) }

// DeepCopyObject implements runtime.Object.
func (l *DepotList) DeepCopyObject() runtime.Object { return byhand.Copy(l) }

func addToScheme(scheme *runtime.Scheme) {
	version := schema.GroupVersion{Group: "flawed.example.com", Version: "v1"}
	scheme.AddKnownTypes(version, &Depot{}, &DepotList{})
	metav1.AddToGroupVersion(scheme, version)
}
