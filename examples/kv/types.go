package main

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/seatrial/seatrial/examples/internal/byhand"
)

// A Store is some replicas of the program in the folder server.
type Store struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              StoreSpec   `json:"spec"`
	Status            StoreStatus `json:"status,omitempty"`
}

// StoreSpec is what the user asks for.
type StoreSpec struct {
	Replicas int32  `json:"replicas"`
	Eviction string `json:"eviction"`
	Settings `json:",inline"`
}

// Settings are those that the server reads from a file.
type Settings struct {
	Greeting string `json:"greeting"`
	Format   string `json:"format"`
}

// StoreStatus says whether every replica serves.
type StoreStatus struct {
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// StoreList is a list of Stores.
type StoreList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Store `json:"items"`
}

// DeepCopyObject implements [runtime.Object].
func (s *Store) DeepCopyObject() runtime.Object { return byhand.Copy(s) }

// DeepCopyObject implements [runtime.Object].
func (l *StoreList) DeepCopyObject() runtime.Object { return byhand.Copy(l) }
