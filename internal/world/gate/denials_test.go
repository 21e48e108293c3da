package gate

import (
	"fmt"
	"net/http"
	"testing"
)

func TestDenials(t *testing.T) {
	status := func(message string) string {
		return fmt.Sprintf(`{"apiVersion": "v1", "kind": "Status", "message": %q}`, message)
	}
	review := func(allowed bool) string {
		return fmt.Sprintf(`{"apiVersion": "authorization.k8s.io/v1", "kind": "SelfSubjectAccessReview",
			"spec": {"resourceAttributes": {"verb": "list", "resource": "nodes"}}, "status": {"allowed": %v}}`, allowed)
	}
	const (
		scale   = "/apis/apps/v1/namespaces/home/deployments/app/scale"
		reviews = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews"
	)
	role := status(`forbidden: User "operator" cannot do that`)
	for _, test := range []struct {
		name, method, path, lent string
		code                     int
		answer, want             string
	}{
		{"by the role", http.MethodPut, scale, "deployments.apps", 403, role, "403; update deployments/scale.apps lent false asked false"},
		{"lent", http.MethodPut, scale, "deployments/scale.apps", 403, role, "200; update deployments/scale.apps lent true asked false"},
		{"a watch", http.MethodGet, "/api/v1/nodes?watch=true", "", 403, role, "403; watch nodes lent false asked false"},
		{"a path", http.MethodGet, "/metrics", "", 403, role, "403; get /metrics lent false asked false"},
		{"an escalation", http.MethodPut, web, "", 403, status("is attempting to grant RBAC permissions"), "403; update services lent false asked false"},
		{"a quota, which no loan lifts", http.MethodPut, web, "services", 403, status("exceeded quota"), "403"},
		{"not found", http.MethodGet, web, "", 404, status("not found"), "404"},
		{"a review that says no", http.MethodPost, reviews, "nodes", 201, review(false), "201; list nodes lent false asked true"},
		{"a review that says yes", http.MethodPost, reviews, "", 201, review(true), "201"},
	} {
		t.Run(test.name, func(t *testing.T) {
			b := newBench(test.code, test.answer)
			b.Lend([]string{test.lent})
			w := b.send(operator, test.method, test.path, "the body")
			got := fmt.Sprint(w.Code)
			for _, d := range b.Take().Denials {
				got += fmt.Sprintf("; %s %s lent %v asked %v", d.Verb, d.Permission(), d.Lent, d.Asked)
			}
			if got != test.want {
				t.Errorf("got %s, want %s", got, test.want)
			}
			if want := map[bool]string{true: "the body", false: test.answer}[w.Code == http.StatusOK]; w.Body.String() != want {
				t.Errorf("the operator reads %q, want %q", w.Body, want)
			}
			if b.Continue(); len(b.Take().Denials) > 0 {
				t.Error("a denial outlasts its step")
			}
		})
	}
}

func TestLendTellsAChange(t *testing.T) {
	g := New()
	if g.Lend(nil) || !g.Lend([]string{"nodes"}) || g.Lend([]string{"nodes"}) || !g.Lend(nil) {
		t.Error("only other permissions than before are a change")
	}
}
