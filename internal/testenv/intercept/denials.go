package intercept

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/seatrial/seatrial/internal/trace"
)

// A denial is a 403 that follows a refusal by the authorizer. Admission, quotas
// and terminating namespaces answer 403 too, but to a request that was authorized.
//
// RBAC's escalation check is the one case that needs more. It first asks the
// authorizer for the verb "escalate" or "bind". A refusal is not final there: the
// write goes on to admission if the operator itself holds every right that it
// grants. So a rejection by admission cancels the refusal.

// Authorizer wraps the API server's authorizer, to learn which of the operator's requests it refuses.
func (ic *Interceptor) Authorizer(inner authorizer.Authorizer) authorizer.Authorizer {
	return authorizer.AuthorizerFunc(func(ctx context.Context, attributes authorizer.Attributes) (authorizer.Decision, string, error) {
		decision, reason, err := inner.Authorize(ctx, attributes)
		if decision == authorizer.DecisionAllow {
			ic.setRefusedVerb(ctx, "")
		} else {
			ic.setRefusedVerb(ctx, attributes.GetVerb())
		}
		return decision, reason, err
	})
}

// Admission wraps the API server's admission chain, so that its rejections are not taken for denials.
func (ic *Interceptor) Admission(inner admission.Interface) admission.Interface {
	return observedAdmission{inner, ic}
}

type observedAdmission struct {
	admission.Interface
	interceptor *Interceptor
}

func (o observedAdmission) Admit(ctx context.Context, attributes admission.Attributes, objects admission.ObjectInterfaces) error {
	if mutating, ok := o.Interface.(admission.MutationInterface); ok {
		return o.observe(ctx, mutating.Admit(ctx, attributes, objects))
	}
	return nil
}

func (o observedAdmission) Validate(ctx context.Context, attributes admission.Attributes, objects admission.ObjectInterfaces) error {
	if validating, ok := o.Interface.(admission.ValidationInterface); ok {
		return o.observe(ctx, validating.Validate(ctx, attributes, objects))
	}
	return nil
}

func (o observedAdmission) observe(ctx context.Context, rejection error) error {
	if rejection != nil {
		o.interceptor.setRefusedVerb(ctx, "")
	}
	return rejection
}

func (ic *Interceptor) setRefusedVerb(ctx context.Context, verb string) {
	if c := callOf(ctx); c.client == trace.Operator {
		ic.mu.Lock()
		defer ic.mu.Unlock()
		c.refusedVerb = verb
	}
}

// Grant has the operator's requests for these permissions served, whatever its role says.
// It reports whether they differ from those granted before.
func (ic *Interceptor) Grant(permissions []string) (changed bool) {
	ic.mu.Lock()
	defer ic.mu.Unlock()
	changed, ic.granted = !slices.Equal(ic.granted, permissions), permissions
	return changed
}

// recordDenial records the reply if it is a denial, and reports whether the permission has been granted all the same.
func (ic *Interceptor) recordDenial(c *call, request trace.Request, answer *reply) (granted bool) {
	ic.mu.Lock()
	defer ic.mu.Unlock()
	denial := trace.Denial{Request: request}
	var review authorizationv1.SelfSubjectAccessReview
	switch {
	case answer.code == http.StatusForbidden && c.refusedVerb != "":
		denial.Code, denial.Error = answer.code, answer.status().Message
		denial.Granted = slices.Contains(ic.granted, request.Permission())
		if c.refusedVerb == "create" { // an update or an apply needs this verb too if its object does not exist
			denial.Verb = c.refusedVerb
		}
	case isAccessReview(request) && answer.code < http.StatusBadRequest && answer.decode(&review) && !review.Status.Allowed && review.Spec.ResourceAttributes != nil:
		asked := review.Spec.ResourceAttributes
		denial = trace.Denial{Asked: true, Request: trace.Request{
			Verb: asked.Verb, Group: asked.Group, Resource: asked.Resource, Subresource: asked.Subresource,
			Namespace: asked.Namespace, Name: asked.Name, Error: cmp.Or(review.Status.Reason, "an access review was denied"),
		}}
	default:
		return false
	}
	if ic.recordingLocked() {
		denial.ID, denial.At = ic.requestID(c), time.Since(ic.began)
		ic.denials = append(ic.denials, denial)
	}
	return denial.Granted
}

func isAccessReview(r trace.Request) bool { return r.Resource == "selfsubjectaccessreviews" }
