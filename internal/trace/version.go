package trace

import (
	"encoding/json"
	"net/netip"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/internal/scenario"
)

// Client is who sent a request: one of the constants, or a built-in controller by its name.
type Client string

// The clients that are not built-in controllers.
const (
	Operator Client = "operator"
	User     Client = "user"
	Node     Client = "node"
	// Application is whatever runs in a live pod.
	Application Client = "application"
	// Server is the API server acting by itself, as when it allocates an address.
	Server Client = "server"
)

// A Version is an object as one write left it.
type Version struct {
	Ref    scenario.Ref `json:"ref"`
	UID    types.UID    `json:"uid"`
	Writer Client       `json:"writer"`
	// Request is the [Request.ID] of the operator's write that made it.
	Request int  `json:"request,omitempty"`
	Created bool `json:"created,omitempty"`
	Deleted bool `json:"deleted,omitempty"`
	// Status is set if the write went to the status subresource.
	Status bool `json:"status,omitempty"`
	// At is the time since the step began.
	At time.Duration `json:"at"`
	// Object is without managedFields.
	Object json.RawMessage `json:"object"`
	// Sent is the body of an operator's create or apply, before the API server filled in defaults.
	Sent json.RawMessage `json:"sent,omitempty"`
}

// PodRange has the addresses of pods and load balancers.
var PodRange = netip.MustParsePrefix("241.0.0.0/8")

// ServiceRange has the cluster IPs of Services.
var ServiceRange = netip.MustParsePrefix("240.0.0.0/16")

// IsChatter reports whether objects of this kind only tell about others, or about who leads.
func IsChatter(kind string) bool { return kind == "Event" || kind == "Lease" }

// PodOwner is the kind that makes the pods of a kind of workload.
func PodOwner(kind string) string {
	if kind == "Deployment" {
		return "ReplicaSet"
	}
	return kind
}

// IsLeaderLock recognises a Lease, and the ConfigMaps with which older libraries elect a leader.
func IsLeaderLock(v Version) bool {
	if v.Ref.Kind != "ConfigMap" {
		return v.Ref.Kind == "Lease"
	}
	var lock corev1.ConfigMap
	if json.Unmarshal(v.Object, &lock) != nil || len(lock.Data) > 0 {
		return false
	}
	return metav1.HasAnnotation(lock.ObjectMeta, "control-plane.alpha.kubernetes.io/leader") ||
		len(lock.OwnerReferences) == 1 && lock.OwnerReferences[0].Kind == "Pod"
}
