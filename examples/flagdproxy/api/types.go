// Package api has the FlagSource kind, which both releases serve.
// +kubebuilder:object:generate=true
// +groupName=flagdproxy.example.org
// +versionName=v1
package api

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

//go:generate controller-gen object crd paths=. output:crd:dir=../deploy
//go:generate controller-gen crd paths=. output:crd:dir=../previous/deploy

// Version is the group and version of FlagSource.
var Version = schema.GroupVersion{Group: "flagdproxy.example.org", Version: "v1"}

// A FlagSource has an application's flagd read flags through the shared proxy. The
// environment for that flagd is put in the ConfigMap NAME-flagd.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:validation:XValidation:rule="self.metadata.name.size() <= 247",message="the name must have at most 247 characters"
type FlagSource struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              FlagSourceSpec   `json:"spec"`
	Status            FlagSourceStatus `json:"status,omitempty"`
}

// FlagSourceSpec is what the user asks for.
type FlagSourceSpec struct {
	// Sources names the sets of flags to read, in this namespace. Later ones win.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=253
	Sources []string `json:"sources"`

	// Port is where flagd serves the application.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	Port *int32 `json:"port,omitempty"`

	// +kubebuilder:validation:Enum=console;json
	LogFormat string `json:"logFormat,omitempty"`
}

// FlagSourceStatus says whether the children are rolled out.
type FlagSourceStatus struct {
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// FlagSourceList is a list of FlagSources.
// +kubebuilder:object:root=true
type FlagSourceList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []FlagSource `json:"items"`
}
