package gate

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"

	"github.com/seatrial/seatrial/internal/trial"
)

// Quotas, admission and webhooks answer with 403 too.
var byRole = regexp.MustCompile(`User "[^"]*" cannot |attempting to grant RBAC permissions`)

// Lend has the operator's requests for these permissions served, whatever its role says.
// It reports whether they are others than before.
func (g *Gate) Lend(permissions []string) (changed bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	changed, g.lent = !slices.Equal(g.lent, permissions), permissions
	return changed
}

// noteDenial reports whether a reply is the role's refusal of something that is lent.
func (g *Gate) noteDenial(request trial.Request, answer *reply) (lent bool) {
	denial := trial.Denial{Request: request}
	var review authorizationv1.SelfSubjectAccessReview
	switch message := answer.failure(); {
	case answer.code == http.StatusForbidden && byRole.MatchString(message):
		denial.Code, denial.Error = answer.code, message
	case isAccessReview(request) && message == "" && answer.decode(&review) && !review.Status.Allowed && review.Spec.ResourceAttributes != nil:
		asked := review.Spec.ResourceAttributes
		denial = trial.Denial{Asked: true, Request: trial.Request{
			Verb: asked.Verb, Group: asked.Group, Resource: asked.Resource, Subresource: asked.Subresource,
			Namespace: asked.Namespace, Name: asked.Name, Error: cmp.Or(review.Status.Reason, "an access review was denied"),
		}}
	default:
		return false
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	denial.Lent = !denial.Asked && slices.Contains(g.lent, request.Permission())
	if g.recording() {
		denial.At = time.Since(g.began)
		g.denials = append(g.denials, denial)
	}
	return denial.Lent
}

func isAccessReview(r trial.Request) bool { return r.Resource == "selfsubjectaccessreviews" }
