package trace

import (
	"net/http"
	"slices"

	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/scenario"
)

// Stored is an object as the API server has it at the end, or nil.
func (t *Trace) Stored(ref scenario.Ref) field.Object {
	version, found := t.Latest(ref)
	if !found || version.Deleted {
		return nil
	}
	return field.Decode(version.Object)
}

// From returns the steps from the given one on. There are none if the trace ended before it.
func (t *Trace) From(step int) []Step { return t.Steps[min(step, len(t.Steps)):] }

// AnyRequest reports whether one of the operator's requests in these steps matches.
func AnyRequest(steps []Step, matches func(Request) bool) bool {
	return slices.ContainsFunc(steps, func(step Step) bool { return slices.ContainsFunc(step.Requests, matches) })
}

// WritesTo reports whether the operator sent a write for an object, whatever came of it.
func WritesTo(ref scenario.Ref, steps ...Step) bool {
	return AnyRequest(steps, func(r Request) bool { return r.Writes() && r.IsAbout(ref) })
}

// Rejections are the operator's writes that the API server found invalid, and that no later write made up for.
func Rejections(steps ...Step) (rejected []Request) {
	for _, step := range steps {
		for _, request := range step.Requests {
			if !request.Writes() || request.Resource == "events" {
				continue
			}
			invalid := request.Code == http.StatusUnprocessableEntity || request.Code == http.StatusBadRequest
			if invalid || request.Code < http.StatusBadRequest {
				rejected = slices.DeleteFunc(rejected, func(r Request) bool { return r.Resource == request.Resource && r.Name == request.Name })
			}
			if invalid {
				rejected = append(rejected, request)
			}
		}
	}
	return rejected
}

// ByUser is the version that the user's write to an object made in this step.
func (s Step) ByUser(ref scenario.Ref) (Version, bool) {
	i := slices.IndexFunc(s.Versions, func(v Version) bool { return v.Ref == ref && v.Writer == User })
	if i < 0 {
		return Version{}, false
	}
	return s.Versions[i], true
}
