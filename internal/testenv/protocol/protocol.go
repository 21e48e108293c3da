// Package protocol has the messages between a run and its workers. Each worker is a process that serves one test cluster.
package protocol

import (
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
)

// KubernetesVersion is the Kubernetes that is linked in. A test keeps it equal to go.mod.
const KubernetesVersion = "v1.37.2"

// EmulationEnv, which workers inherit, has the older Kubernetes that their API servers emulate, such as 1.35.
const EmulationEnv = "SEATRIAL_EMULATION"

// WorkerEnv is set in a process that is to run a test cluster instead of the command line.
const WorkerEnv = "SEATRIAL_WORKER"

// The descriptors that a worker inherits.
const (
	TasksFD = 3 + iota
	RepliesFD
	JanitorFD
	// ImagesFD is only open if pods may be live. It is a connection to the run, which has the network that a pull needs.
	ImagesFD
	// ListenerFD is only open if the cluster is kept.
	ListenerFD
)

// A Release is one version of an operator.
type Release struct {
	Installation
	// Upgrade, if set, takes the place of Installation in a cluster that has the previous release.
	Upgrade *Installation
	// Deployment and Container say which container the executable stands in for.
	Deployment scenario.Ref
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
	// Blocks is how many counters it was built with.
	Blocks int
	// Image, if set, is run in the place of all that.
	Image *Image
}

// An Image is a container image that has been unpacked.
type Image struct {
	Root                         string
	Entrypoint, Cmd, Env         []string
	WorkingDir, User, StopSignal string
	// Volumes are paths that stay writable in any container.
	Volumes []string
}

// Setup is the first message to a worker.
type Setup struct {
	// Dir is the worker's own, empty directory.
	Dir string
	// Isolated is set if the worker was started in namespaces of its own.
	Isolated bool
	// Unconfined is set if the operator has neither namespaces nor a sandbox, and runs as a plain process.
	Unconfined bool
	// OneCore limits the worker to one core. It is set if there are at least as many workers as cores.
	OneCore bool
	// Yields is set if other workers run live pods, which cannot wait for a core as simulated ones can.
	Yields bool
	// Kept is set if the cluster runs one scenario, and then stays up for the user to inspect.
	Kept    bool
	Current Release
	// Previous, if set, is installed first, and replaced by an Upgrade step.
	Previous *Release
	// Resources are those of the samples. An operator that watches one has started.
	Resources []schema.GroupResource
	Outside
	// Live, if set, lets pods run their images.
	Live *Live
	// BareNodes, if set, is the number of nodes of a cluster that has no operator.
	BareNodes int
	// UID and GID are the user's, which an isolated worker cannot see.
	UID, GID int
}

// A Reply is a worker's message. One with neither answer is a heartbeat.
type Reply struct {
	Ready *Ready
	Trace *trace.Trace
}

// HeartbeatInterval is how often a worker shows that it is still at work on an answer.
const HeartbeatInterval = time.Second

// Ready is a worker's answer to Setup.
type Ready struct {
	// Error is why the test cluster did not start.
	Error string
	// CannotIsolate is set if the system denied what isolation needs.
	CannotIsolate bool
	// TimedOut is set if the API server timed out, which says nothing about the operator.
	TimedOut bool
	// Notes are things about the set-up that the user should know.
	Notes []string
}
