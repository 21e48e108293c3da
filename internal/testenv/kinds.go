package testenv

import (
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/internal/testenv/controlplane"
	"github.com/seatrial/seatrial/internal/trace"
)

// A kindResolver finds the kinds of requests in the API server's discovery.
// It works on a finished step, so that no request of the operator's waits for discovery.
type kindResolver struct {
	mapper      meta.ResettableRESTMapper
	crdsChanged func() time.Time
	refreshed   time.Time
}

// resolve sets the Kind of a step's requests and denials. It stays empty for a resource that the cluster does not serve.
func (k *kindResolver) resolve(step *trace.Step) {
	var requests []*trace.Request
	for i := range step.Requests {
		requests = append(requests, &step.Requests[i])
	}
	for i := range step.Denials {
		requests = append(requests, &step.Denials[i].Request)
	}
	// Operators probe for optional CRDs all the time, so a miss alone is no reason to fetch discovery again.
	if !k.setKinds(requests) && k.refreshed.Before(k.crdsChanged().Add(controlplane.DiscoveryLag)) {
		k.refreshed = time.Now()
		k.mapper.Reset()
		k.setKinds(requests)
	}
}

func (k *kindResolver) setKinds(requests []*trace.Request) (foundAll bool) {
	foundAll = true
	kinds := map[schema.GroupResource]string{}
	for _, request := range requests {
		if request.Resource == "" || request.Kind != "" || request.Outside {
			continue
		}
		resource := schema.GroupResource{Group: request.Group, Resource: request.Resource}
		if _, known := kinds[resource]; !known {
			kinds[resource] = k.kindOf(resource)
		}
		request.Kind = kinds[resource]
		foundAll = foundAll && request.Kind != ""
	}
	return foundAll
}

func (k *kindResolver) kindOf(resource schema.GroupResource) string {
	kinds, _ := k.mapper.KindsFor(resource.WithVersion("")) // an error means that there are none
	for _, kind := range kinds {
		// To the mapper the core group's "" means any group, and "storage" matches "storage.k8s.io".
		if kind.Group == resource.Group {
			return kind.Kind
		}
	}
	return ""
}
