package intercept

import (
	"net/http"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/endpoints/handlers/responsewriters"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
)

func TestRequestsAreNumberedThroughATrace(t *testing.T) {
	f := newFixture()
	expect := func(want ...int) {
		t.Helper()
		var got []int
		for _, request := range f.Take().Requests {
			got = append(got, request.ID)
		}
		if !slices.Equal(got, want) {
			t.Errorf("got the IDs %v, want %v", got, want)
		}
	}
	f.send(operator, http.MethodGet, "/api/v1/nodes?watch=true", "")
	f.send(admin, http.MethodPut, web, "")
	f.send(operator, http.MethodGet, web, "")
	f.send(operator, http.MethodPut, web, "")
	expect(1, 2)
	f.Continue()
	f.send(operator, http.MethodGet, web, "")
	expect(3)

	inFlight := &call{client: trace.Operator}
	f.requestID(inFlight)
	f.Begin()
	f.send(operator, http.MethodGet, web, "")
	f.recordRequest(inFlight, trace.Request{})
	expect(1, 2)
}

func TestARejectionKeepsItsCauses(t *testing.T) {
	invalid := apierrors.NewInvalid(schema.GroupKind{Kind: "Service"}, "web", field.ErrorList{field.Required(field.NewPath("spec", "ports"), "")})
	want := []metav1.StatusCause{{Type: metav1.CauseTypeFieldValueRequired, Message: "Required value", Field: "spec.ports"}}
	for _, mediaType := range []string{runtime.ContentTypeJSON, runtime.ContentTypeProtobuf, runtime.ContentTypeYAML} {
		t.Run(mediaType, func(t *testing.T) {
			f := newFixture()
			f.forOperator = func(w http.ResponseWriter, r *http.Request) {
				r.Header.Set("Accept", mediaType)
				responsewriters.ErrorNegotiated(invalid, scheme.Codecs, corev1.SchemeGroupVersion, w, r)
			}
			if sent := f.send(operator, http.MethodPut, web, "").Header().Get("Content-Type"); sent != mediaType {
				t.Fatalf("the answer came as %s", sent)
			}
			if got := f.Take().Requests[0]; got.Error != invalid.Error() || !slices.Equal(got.Causes, want) {
				t.Errorf("got %+v", got)
			}
		})
	}
}

func TestOnlyTheCausesOfACustomResourceAreSorted(t *testing.T) {
	invalid := apierrors.NewInvalid(schema.GroupKind{}, "web", field.ErrorList{
		field.Required(field.NewPath("b"), ""), field.Required(field.NewPath("a"), ""), field.Invalid(nil, nil, "some validation rules were not checked"),
	})
	for path, want := range map[string]string{web: "b", "/apis/example.com/v1/namespaces/default/stores/web": "a"} {
		f := newFixture()
		f.forOperator = func(w http.ResponseWriter, r *http.Request) {
			responsewriters.ErrorNegotiated(invalid, scheme.Codecs, corev1.SchemeGroupVersion, w, r)
		}
		f.send(operator, http.MethodPut, path, "")
		if got := f.Take().Requests[0].InvalidField(); got != want {
			t.Errorf("%s: got %s first, want %s", path, got, want)
		}
	}
}

func TestOperatorChanged(t *testing.T) {
	ref := func(apiVersion, kind, namespace string) scenario.Ref {
		return scenario.Ref{APIVersion: apiVersion, Kind: kind, Namespace: namespace, Name: "web"}
	}
	ic := New()
	ic.Begin()
	for _, version := range []trace.Version{
		{Writer: trace.Operator, Ref: ref("v1", "Service", "home")},
		{Writer: trace.Operator, Ref: ref("v1", "Secret", "away")},
		{Writer: trace.Operator, Ref: ref("v1", "Namespace", "")},
		{Writer: trace.Operator, Ref: ref("apps/v1", "Deployment", "home"), Deleted: true},
		{Writer: trace.User, Ref: ref("v1", "ConfigMap", "home")},
	} {
		ic.recordVersion(nil, version.Ref.Kind, revision{Version: version})
	}
	type refs = []scenario.Ref
	for _, test := range []struct {
		name    string
		objects refs
		want    bool
	}{
		{"in the default namespace", refs{ref("v1", "Service", "")}, true},
		{"in a named namespace", refs{ref("v1", "Secret", "away")}, true},
		{"only its namesake in another namespace", refs{ref("v1", "Secret", "")}, false},
		{"cluster-scoped", refs{ref("v1", "Namespace", "")}, true},
		{"deleted, in another API version", refs{ref("apps/v1beta1", "Deployment", "")}, true},
		{"by the user", refs{ref("v1", "ConfigMap", "")}, false},
		{"one of two", refs{ref("v1", "Service", ""), ref("v1", "Pod", "")}, false},
	} {
		t.Run(test.name, func(t *testing.T) {
			if got := ic.OperatorChanged(test.objects, "home"); got != test.want {
				t.Errorf("got %v", got)
			}
		})
	}
}
