package protocol

import (
	"encoding/json"
	"slices"

	"github.com/seatrial/seatrial/internal/scenario"
)

// An Installation is what `kubectl apply`, `helm install` or `helm upgrade` does to a cluster.
type Installation struct {
	Manifests []json.RawMessage
	// PreHooks and PostHooks are a chart's, in the order in which they run.
	PreHooks, PostHooks []Hook
	// Removed are the objects that only the previous release's chart has.
	Removed []scenario.Ref
}

// A Hook is an object that Helm creates before or after the others, and never updates.
type Hook struct {
	Manifest json.RawMessage
	// DeleteBefore and DeleteAfter are the policies before-hook-creation and hook-succeeded.
	DeleteBefore, DeleteAfter bool
}

// Objects returns all that is created, hooks too.
func (i Installation) Objects() []json.RawMessage {
	objects := slices.Clone(i.Manifests)
	for _, hook := range slices.Concat(i.PreHooks, i.PostHooks) {
		objects = append(objects, hook.Manifest)
	}
	return objects
}

// Objects returns all that an install or an upgrade creates, hooks too.
func (r Release) Objects() []json.RawMessage {
	if r.Upgrade == nil {
		return r.Installation.Objects()
	}
	return slices.Concat(r.Installation.Objects(), r.Upgrade.Objects())
}
