package controlplane

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/internal/testenv/inprocess"
)

func TestTheCollectorWatchesWhatNeedsNoConversion(t *testing.T) {
	stored := storageVersions(func(kind schema.GroupKind) string {
		return map[string]string{"Widget.example.com": "v1alpha1"}[kind.String()]
	})
	var got []string
	for _, list := range stored.prefer([]*metav1.APIResourceList{{GroupVersion: "example.com/v2", APIResources: []metav1.APIResource{{Kind: "Widget"}, {Kind: "Gadget"}}}}) {
		for _, resource := range list.APIResources {
			got = append(got, list.GroupVersion+" "+resource.Kind)
		}
	}
	if want := []string{"example.com/v1alpha1 Widget", "example.com/v2 Gadget"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOnlyAFailureAmidARestartIsSentAgain(t *testing.T) {
	for name, test := range map[string]struct {
		restarts bool
		want     string
	}{"the operator restarts": {true, "200 body body"}, "its webhook fails": {false, "500 body"}} {
		t.Run(name, func(t *testing.T) {
			serving, bodies := closed(), []string{}
			server := inprocess.Transport{Server: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				body, _ := io.ReadAll(r.Body)
				if bodies = append(bodies, string(body)); len(bodies) == 1 {
					if w.WriteHeader(http.StatusInternalServerError); test.restarts {
						serving = closed()
					}
				}
			})}
			request, _ := http.NewRequestWithContext(t.Context(), http.MethodDelete, "https://cluster/pods/a", strings.NewReader("body"))
			response, err := retryAfterRestart{server, func() <-chan struct{} { return serving }}.RoundTrip(request)
			if err != nil {
				t.Fatal(err)
			}
			_ = response.Body.Close()
			if got := fmt.Sprint(response.StatusCode, " ", strings.Join(bodies, " ")); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}
