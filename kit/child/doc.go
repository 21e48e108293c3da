// Package child makes an owner's children what its spec says, in one call.
//
// A reconciler builds every child that it wants, from nothing, and hands them to
// [Syncer.Sync]. That creates, updates, adopts and prunes with server-side apply.
// It leaves alone what other controllers have put on a child, and sends no request
// when nothing has changed, not even after a restart.
//
// By default it keeps four kinds, whose deletion would take data with it: claims,
// volumes, Namespaces and CRDs. See [Options.PruneClaims].
//
// # Marks
//
// These are a stored format, at version 1. NAME is [Options.Name].
//
//	field manager         NAME/v1
//	label                 app.kubernetes.io/managed-by: NAME
//	annotation            child.seatrial/v1-owner: KIND.GROUP/NAMESPACE/OWNER
//	annotation            child.seatrial/v1-digest: a digest of what was applied
//	annotation (on pods)  child.seatrial/v1-checksum: see [RestartOn]
//	owner reference       a controller reference, where Kubernetes allows one, except on a kept kind
//	finalizer (on owner)  child.seatrial/v1-NAME, while a child that is not kept cannot carry that reference
package child
