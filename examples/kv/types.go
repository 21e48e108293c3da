package main

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/seatrial/seatrial/examples/internal/byhand"
)

// A KVStore is some replicas of the program in the folder server.
type KVStore struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              KVStoreSpec   `json:"spec"`
	Status            KVStoreStatus `json:"status,omitempty"`
}

// KVStoreSpec is what the user asks for.
type KVStoreSpec struct {
	Replicas int32  `json:"replicas"`
	Eviction string `json:"eviction"`
	Settings `json:",inline"`
}

// Settings are those that the server reads from a file.
type Settings struct {
	Greeting string `json:"greeting"`
	Format   string `json:"format"`
}

// KVStoreStatus says whether every replica serves.
type KVStoreStatus struct {
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// KVStoreList is a list of KVStores.
type KVStoreList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []KVStore `json:"items"`
}

// DeepCopyObject implements [runtime.Object].
func (s *KVStore) DeepCopyObject() runtime.Object { return byhand.Copy(s) }

// DeepCopyObject implements [runtime.Object].
func (l *KVStoreList) DeepCopyObject() runtime.Object { return byhand.Copy(l) }
