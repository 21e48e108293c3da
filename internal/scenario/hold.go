package scenario

// A Hold makes a part of Kubernetes stand still during a step, and on through the next if that has the same.
type Hold struct {
	What Held `json:"what"`
	// Kind limits it to one kind of workload. Pods and Termination can do without.
	Kind string `json:"kind,omitempty"`
	// Resource, such as configmaps, limits a hold of the operator's watches.
	Resource string `json:"resource,omitempty"`
}

// Held is what a step can hold.
type Held string

// What a step can hold of a workload. The last three go from the mildest to the strictest.
const (
	// Termination has deleted pods take their time.
	Termination Held = "termination"
	// Pods start, and do not become ready. Live ones do not start.
	Pods Held = "pods"
	// Rollout has the workload's controller report on a new generation, and replace no pod.
	Rollout Held = "rollout"
	// Controller leaves the workload with the status that it had.
	Controller Held = "controller"
)

// What a step can hold of what the operator sees. A real cluster can do each of these. None can
// put one object's events out of order, lose an event in silence, or answer a plain GET from the past.
const (
	// Watch keeps events back, and delivers them in order afterwards.
	Watch Held = "watch"
	// ExpiredWatch keeps them back, and afterwards ends the watch with 410 Gone.
	ExpiredWatch Held = "expired-watch"
	// OldList answers a list with resourceVersion=0 as it was before the user's last change, and holds the events since then.
	OldList Held = "old-list"
	// APIServer ends every watch, and for a while fails every request.
	APIServer Held = "api-server"
)

// Operator keeps its process from running.
const Operator Held = "operator"

// Holds lists them all.
var Holds = []Held{Termination, Pods, Rollout, Controller, Watch, ExpiredWatch, OldList, APIServer, Operator}

// IsOfWatches reports whether it holds what the operator sees.
func (h Held) IsOfWatches() bool {
	return h == Watch || h == ExpiredWatch || h == OldList || h == APIServer
}
