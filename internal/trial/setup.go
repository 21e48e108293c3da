package trial

import (
	"encoding/json"
	"net/netip"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// KubernetesVersion is the Kubernetes that is linked in. A test keeps it equal to go.mod.
const KubernetesVersion = "v1.37.2"

// PodRange has the addresses of pods and load balancers.
var PodRange = netip.MustParsePrefix("241.0.0.0/8")

// EmulationEnv, which workers inherit, has the older Kubernetes that their API servers emulate, such as 1.35.
const EmulationEnv = "SEATRIAL_EMULATION"

// WorkerEnv is set in a process that is to serve one world instead of the command line.
const WorkerEnv = "SEATRIAL_WORKER"

// The descriptors that a worker inherits.
const (
	OrdersFD = 3 + iota
	RepliesFD
	JanitorFD
	// ListenerFD is only there in a world that is kept.
	ListenerFD
)

// A Release is one version of an operator.
type Release struct {
	Manifests []json.RawMessage
	// Deployment and Container say which container the executable stands in for.
	Deployment Ref
	Container  string
	// Unrestricted is set if the manifests give it no role, so that it runs as cluster-admin.
	Unrestricted bool
	Program
	// Args and Env come after the container's own.
	Args []string
	Env  map[string]string
}

// A Program is what runs in place of the operator's container.
type Program struct {
	Executable string
	// Dir is set if the program is a command, which runs in that folder and
	// replaces the container's whole command. Words then follow the executable.
	Dir   string
	Words []string
	// Files are the paths that it may read though isolated, besides its executable.
	Files []string
}

// Setup is the first message to a worker.
type Setup struct {
	// Dir is the worker's own, empty directory.
	Dir string
	// Isolated is set if the worker was started in namespaces of its own.
	Isolated bool
	// Unconfined is set if the operator gets no sandbox in their place either, and runs as a plain process.
	Unconfined bool
	// OneCore is set if there are at least as many worlds as cores.
	OneCore bool
	// Kept is set if the world runs one case, and then stays as it is for the user to look at.
	Kept    bool
	Current Release
	// Previous, if set, is installed first, and replaced by an Upgrade step.
	Previous *Release
	// Resources are those of the samples. An operator that watches one has started.
	Resources []schema.GroupResource
}

// A Reply is a worker's message. One with neither answer is a heartbeat.
type Reply struct {
	Ready     *Ready
	Recording *Recording
}

// HeartbeatInterval is how often a worker shows that it is still at work on an answer.
const HeartbeatInterval = time.Second

// Ready is a worker's answer to Setup.
type Ready struct {
	// Error is why the world did not come up.
	Error string
	// CannotIsolate is set if the system denied what isolation needs.
	CannotIsolate bool
	// Stalled is set if the API server timed out, which says nothing about the operator.
	Stalled bool
	// Notes are things about the set-up that the user should know.
	Notes []string
}

// Kept is the way into a world that was kept.
type Kept struct {
	// Kubeconfig and Log are files. The log is the operator's.
	Kubeconfig, Log string
	// PID is the operator's, or 0 if it does not run.
	PID int
}
