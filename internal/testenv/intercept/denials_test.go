package intercept

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"testing"

	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authorization/authorizer"
)

// A decision is something that the API server decides while it serves a request.
type decision func(context.Context, *Interceptor)

func authorizes(verb string, result authorizer.Decision) decision {
	return func(ctx context.Context, ic *Interceptor) {
		inner := authorizer.AuthorizerFunc(func(context.Context, authorizer.Attributes) (authorizer.Decision, string, error) {
			return result, "", nil
		})
		_, _, _ = ic.Authorizer(inner).Authorize(ctx, authorizer.AttributesRecord{Verb: verb})
	}
}

func allows(verb string) decision { return authorizes(verb, authorizer.DecisionAllow) }

func refuses(verb string) decision { return authorizes(verb, authorizer.DecisionNoOpinion) }

func admissionRejects(ctx context.Context, ic *Interceptor) {
	_ = ic.Admission(rejecting{}).(admission.ValidationInterface).Validate(ctx, nil, nil)
}

type rejecting struct{ admission.Interface }

func (rejecting) Validate(context.Context, admission.Attributes, admission.ObjectInterfaces) error {
	return errors.New("rejected")
}

func TestDenials(t *testing.T) {
	review := func(allowed bool) string {
		return fmt.Sprintf(`{"apiVersion": "authorization.k8s.io/v1", "kind": "SelfSubjectAccessReview",
			"spec": {"resourceAttributes": {"verb": "list", "resource": "nodes"}}, "status": {"allowed": %v}}`, allowed)
	}
	const (
		scale   = "/apis/apps/v1/namespaces/home/deployments/app/scale"
		role    = "/apis/rbac.authorization.k8s.io/v1/namespaces/home/roles/reader"
		reviews = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews"
		// Every error has RBAC's wording, which must decide nothing.
		status = `{"apiVersion": "v1", "kind": "Status", "message": "forbidden: User \"operator\" cannot do that"}`
	)
	type decisions = []decision
	for _, test := range []struct {
		name, method, path, granted string
		decisions                   decisions
		code                        int
		answer, want                string
	}{
		{"by the role", http.MethodPut, scale, "deployments.apps", decisions{refuses("update")}, 403, status, "403; update deployments/scale.apps granted false asked false"},
		{"granted", http.MethodPut, scale, "deployments/scale.apps", decisions{refuses("update")}, 403, status, "200; update deployments/scale.apps granted true asked false"},
		{"a watch", http.MethodGet, "/api/v1/nodes?watch=true", "", decisions{refuses("watch")}, 403, status, "403; watch nodes granted false asked false"},
		{"a path", http.MethodGet, "/metrics", "", decisions{refuses("get")}, 403, status, "403; get /metrics granted false asked false"},
		{"an apply that would create", http.MethodPatch, web, "", decisions{allows("patch"), refuses("create")}, 403, status, "403; create services granted false asked false"},
		{"an escalation", http.MethodPut, role, "", decisions{allows("update"), refuses("escalate")}, 403, status, "403; update roles.rbac.authorization.k8s.io granted false asked false"},
		{"a role within the operator's rights", http.MethodPut, role, "", decisions{allows("update"), refuses("escalate")}, 201, "{}", "201"},
		{"such a role that admission rejects", http.MethodPut, role, "", decisions{allows("update"), refuses("escalate"), admissionRejects}, 403, status, "403"},
		{"an authorized request, which no grant helps", http.MethodPut, web, "services", decisions{allows("update")}, 403, status, "403"},
		{"not found", http.MethodGet, web, "", decisions{allows("get")}, 404, status, "404"},
		{"a review that says no", http.MethodPost, reviews, "nodes", decisions{allows("create"), refuses("list")}, 201, review(false), "201; list nodes granted false asked true"},
		{"a review that says yes", http.MethodPost, reviews, "", decisions{allows("create"), allows("list")}, 201, review(true), "201"},
	} {
		t.Run(test.name, func(t *testing.T) {
			f := newFixture()
			f.forOperator = func(w http.ResponseWriter, r *http.Request) {
				for _, decide := range test.decisions {
					decide(r.Context(), f.Interceptor)
				}
				w.WriteHeader(test.code)
				_, _ = io.WriteString(w, test.answer)
			}
			f.Grant([]string{test.granted})
			w := f.send(operator, test.method, test.path, "the body")
			got, step := fmt.Sprint(w.Code), f.Take()
			for _, d := range step.Denials {
				got += fmt.Sprintf("; %s %s granted %v asked %v", d.Verb, d.Permission(), d.Granted, d.Asked)
				if d.ID != step.Requests[0].ID {
					t.Errorf("the denial has the ID %d, and its request %d", d.ID, step.Requests[0].ID)
				}
			}
			if got != test.want {
				t.Errorf("got %s, want %s", got, test.want)
			}
			if want := map[bool]string{true: "the body", false: test.answer}[w.Code == http.StatusOK]; w.Body.String() != want {
				t.Errorf("the operator reads %q, want %q", w.Body, want)
			}
			if f.Continue(); len(f.Take().Denials) > 0 {
				t.Error("a denial outlasts its step")
			}
		})
	}
}

func TestGrantReportsAChange(t *testing.T) {
	ic := New()
	if ic.Grant(nil) || !ic.Grant([]string{"nodes"}) || ic.Grant([]string{"nodes"}) || !ic.Grant(nil) {
		t.Error("only other permissions than before are a change")
	}
}
