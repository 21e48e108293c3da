package trace_test

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
)

func TestARequestIsAboutOnlyItsOwnKind(t *testing.T) {
	request := trace.Request{Group: "rbac.authorization.k8s.io", Resource: "roles", Kind: "Role", Name: "a"}
	for _, test := range []struct {
		name string
		ref  scenario.Ref
		want bool
	}{
		{"that object", scenario.Ref{APIVersion: "rbac.authorization.k8s.io/v1", Kind: "Role", Name: "a"}, true},
		{"a kind that begins alike", scenario.Ref{APIVersion: "rbac.authorization.k8s.io/v1", Kind: "RoleBinding", Name: "a"}, false},
		{"another group", scenario.Ref{APIVersion: "example.com/v1", Kind: "Role", Name: "a"}, false},
		{"another name", scenario.Ref{APIVersion: "rbac.authorization.k8s.io/v1", Kind: "Role", Name: "b"}, false},
	} {
		if got := request.IsAbout(test.ref); got != test.want {
			t.Errorf("%s: got %v", test.name, got)
		}
	}
}

// Users store ids, which are made from these.
func TestInvalidField(t *testing.T) {
	for cause, want := range map[string]string{"spec": "spec", "spec.ports[0].name": "spec.ports", "<nil>": ""} {
		if got := (trace.Request{Causes: []metav1.StatusCause{{Field: cause}}}).InvalidField(); got != want {
			t.Errorf("%s gives %q, want %q", cause, got, want)
		}
	}
}
