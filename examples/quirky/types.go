package main

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/seatrial/seatrial/examples/internal/byhand"
)

// A Kiosk is a made-up shop. deploy/crd.yaml describes its fields.
type Kiosk struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              KioskSpec   `json:"spec"`
	Status            KioskStatus `json:"status,omitzero"`
}

// KioskSpec is what the user asks for.
type KioskSpec struct {
	Size             int32   `json:"size"`
	Tills            Pool    `json:"tills,omitzero"`
	Runners          Pool    `json:"runners,omitzero"`
	Capacity         string  `json:"capacity,omitempty"`
	StorageClassName *string `json:"storageClassName,omitempty"`
	Stock            string  `json:"stock,omitempty"`
	Ledger           string  `json:"ledger,omitempty"`
	Route            string  `json:"route,omitempty"`
	CourierStrategy  string  `json:"courierStrategy,omitempty"`
	Site             string  `json:"site,omitempty"`
	RestartTomorrow  bool    `json:"restartTomorrow,omitempty"`
}

// A Pool is some pods of one role.
type Pool struct {
	Replicas *int32 `json:"replicas,omitempty"`
}

// KioskStatus says whether the children are rolled out.
type KioskStatus struct {
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

func (k *Kiosk) isObserved() bool {
	return len(k.Status.Conditions) > 0 && k.Status.Conditions[0].ObservedGeneration == k.Generation
}

// KioskList is a list of kiosks.
type KioskList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Kiosk `json:"items"`
}

// DeepCopyObject implements runtime.Object.
func (k *Kiosk) DeepCopyObject() runtime.Object { return byhand.Copy(k) }

// DeepCopyObject implements runtime.Object.
func (l *KioskList) DeepCopyObject() runtime.Object { return byhand.Copy(l) }
