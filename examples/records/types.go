package main

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/seatrial/seatrial/examples/internal/byhand"
)

// A PeerGroup is some hosts that share a DNS name.
type PeerGroup struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              PeerGroupSpec   `json:"spec"`
	Status            PeerGroupStatus `json:"status,omitempty"`
}

// PeerGroupSpec is what the user asks for.
type PeerGroupSpec struct {
	Peers   []string `json:"peers"`
	TTL     int32    `json:"ttl"`
	Comment string   `json:"comment,omitempty"`
}

// PeerGroupStatus says whether the record is published.
type PeerGroupStatus struct {
	RecordID   int                `json:"recordID,omitempty"`
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// PeerGroupList is a list of PeerGroups.
type PeerGroupList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []PeerGroup `json:"items"`
}

// DeepCopyObject implements [runtime.Object].
func (g *PeerGroup) DeepCopyObject() runtime.Object { return byhand.Copy(g) }

// DeepCopyObject implements [runtime.Object].
func (l *PeerGroupList) DeepCopyObject() runtime.Object { return byhand.Copy(l) }
