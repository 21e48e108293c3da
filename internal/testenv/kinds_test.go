package testenv

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/discovery/fake"
	"k8s.io/client-go/restmapper"
	clienttesting "k8s.io/client-go/testing"

	"github.com/seatrial/seatrial/internal/trace"
)

func served(groupVersion, resource, kind string) *metav1.APIResourceList {
	return &metav1.APIResourceList{GroupVersion: groupVersion, APIResources: []metav1.APIResource{{Name: resource, Kind: kind}}}
}

func resolverFor(server *clienttesting.Fake, crdsChanged *time.Time) *kindResolver {
	return &kindResolver{
		mapper:      restmapper.NewDeferredDiscoveryRESTMapper(memory.NewMemCacheClient(&fake.FakeDiscovery{Fake: server})),
		crdsChanged: func() time.Time { return *crdsChanged },
	}
}

func TestKindsComeFromDiscovery(t *testing.T) {
	resolver := resolverFor(&clienttesting.Fake{Resources: []*metav1.APIResourceList{
		served("v1", "endpoints", "Endpoints"), served("apps/v1", "deployments", "Deployment"), served("sea.example.com/v1", "octopodes", "Octopus"),
	}}, &time.Time{})
	for _, test := range []struct {
		name    string
		request trace.Request
		want    string
	}{
		{"the core group", trace.Request{Resource: "endpoints"}, "Endpoints"},
		{"an irregular plural", trace.Request{Group: "sea.example.com", Resource: "octopodes"}, "Octopus"},
		{"a subresource", trace.Request{Group: "apps", Resource: "deployments", Subresource: "scale"}, "Deployment"},
		{"another group's resource", trace.Request{Resource: "deployments"}, ""},
		{"a prefix of a group", trace.Request{Group: "sea", Resource: "octopodes"}, ""},
		{"a path", trace.Request{Name: "/version"}, ""},
	} {
		t.Run(test.name, func(t *testing.T) {
			step := trace.Step{Requests: []trace.Request{test.request}, Denials: []trace.Denial{{Request: test.request}}}
			if resolver.resolve(&step); step.Requests[0].Kind != test.want || step.Denials[0].Kind != test.want {
				t.Errorf("got %q and %q, want %q", step.Requests[0].Kind, step.Denials[0].Kind, test.want)
			}
		})
	}
}

func TestDiscoveryIsFetchedAgainOnlyAfterACRDChanged(t *testing.T) {
	server := &clienttesting.Fake{Resources: []*metav1.APIResourceList{served("v1", "pods", "Pod")}}
	crdsChanged := time.Now().Add(-time.Hour)
	resolver := resolverFor(server, &crdsChanged)
	kind := func() string {
		step := trace.Step{Requests: []trace.Request{{Group: "sea.example.com", Resource: "octopodes"}}}
		resolver.resolve(&step)
		return step.Requests[0].Kind
	}
	kind()
	server.ClearActions()
	if got := kind(); got != "" || len(server.Actions()) > 0 {
		t.Errorf("with no new CRD, got %q after the requests %v", got, server.Actions())
	}
	server.Resources, crdsChanged = append(server.Resources, served("sea.example.com/v1", "octopodes", "Octopus")), time.Now()
	if got := kind(); got != "Octopus" {
		t.Errorf("with the new CRD, got %q", got)
	}
}
