package intercept

import (
	"net/http"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/seatrial/seatrial/internal/trace"
)

// GroupsNotFound are the API groups in which the operator has asked for something that was not there: the group itself, a CRD or an object.
// It leaves out those that have ever had a CRD.
func (ic *Interceptor) GroupsNotFound() []string {
	ic.mu.Lock()
	defer ic.mu.Unlock()
	groups := ic.groupsNotFound.Clone()
	for kind := range ic.storageVersions {
		groups.Delete(kind.Group)
	}
	return sets.List(groups)
}

func groupNotFound(r trace.Request) (group string) {
	path, isDiscovery := strings.CutPrefix(r.Name, "/apis/")
	switch {
	case r.Code != http.StatusNotFound || r.Outside:
	case isDiscovery:
		group, _, _ = strings.Cut(path, "/")
	case r.Resource == "customresourcedefinitions":
		_, group, _ = strings.Cut(r.Name, ".")
	default:
		group = r.Group
	}
	return group
}
