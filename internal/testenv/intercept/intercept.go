// Package intercept sits in the API server and sees every request with its outcome,
// and every version of every object with its writer.
//
// A write that changes nothing leaves resourceVersion alone and wakes no
// watcher, so it shows only here.
package intercept

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/lru"

	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
)

const agentPrefix = "seatrial/"

// UserAgent is the header by which a client with the admin's token gives its name.
// A client with any other token is the operator.
func UserAgent(name trace.Client) string { return agentPrefix + string(name) }

func clientOf(authorization, userAgent, adminToken string) trace.Client {
	if authorization != "Bearer "+adminToken {
		return trace.Operator
	}
	if name, ours := strings.CutPrefix(userAgent, agentPrefix); ours {
		return trace.Client(name)
	}
	return trace.Server
}

// An Interceptor is safe for concurrent use. It records nothing until [Interceptor.Begin].
type Interceptor struct {
	mu       sync.Mutex
	open     int
	hold     Hold
	released chan struct{}
	watches  map[schema.GroupResource]string
	reads    map[string]chan struct{}
	live     map[string]*stored
	// deleted has the UIDs of the latest deletions.
	deleted      *lru.Cache
	creations    uint64
	lastRevision uint64
	crdsChanged  time.Time
	// informers counts the first watches of the operator's process, and informerStarted is the time of the latest.
	informers       map[schema.GroupResource]int
	informerStarted time.Time
	armedFault      armedFault
	// delayed is closed to let a write with the fault [scenario.Delay] go on.
	delayed     chan struct{}
	heldWatches heldWatches
	granted     []string
	shortcuts   Shortcuts
	// operatorApplies is set once the operator has used server-side apply.
	operatorApplies bool
	noopWrites      map[requestDigest]noopWrite
	demands         []demand

	// storageVersions has every kind that has had a CRD.
	storageVersions map[schema.GroupKind]string
	groupsNotFound  sets.Set[string]

	// traceNumber counts the calls of Begin.
	traceNumber, lastRequestID int

	began    time.Time
	versions []revision
	requests []trace.Request
	denials  []trace.Denial
	progress progress
}

// A revision is a version with its revision number in storage.
type revision struct {
	trace.Version
	number uint64
}

// New returns an interceptor that lets everything through.
func New() *Interceptor {
	return &Interceptor{
		released: make(chan struct{}), reads: map[string]chan struct{}{}, watches: map[schema.GroupResource]string{}, live: map[string]*stored{},
		storageVersions: map[schema.GroupKind]string{}, groupsNotFound: sets.New[string](), deleted: lru.New(1024), informers: map[schema.GroupResource]int{},
		heldWatches: heldWatches{open: map[*operatorWatch]bool{}, expired: map[string]int{}},
	}
}

// Begin starts a new trace, and drops whatever has not been taken.
func (ic *Interceptor) Begin() {
	ic.mu.Lock()
	defer ic.mu.Unlock()
	ic.began, ic.versions, ic.requests, ic.denials = time.Now(), nil, nil, nil
	ic.traceNumber, ic.lastRequestID = ic.traceNumber+1, 0
	ic.progress.reset()
}

// Continue starts the trace's next step. Whatever has not been taken becomes part of that step, at time 0.
func (ic *Interceptor) Continue() {
	ic.mu.Lock()
	defer ic.mu.Unlock()
	ic.began = time.Now()
	ic.progress.reset()
	for i := range ic.versions {
		ic.versions[i].At = 0
	}
	for i := range ic.requests {
		ic.requests[i].At = 0
	}
	for i := range ic.denials {
		ic.denials[i].At = 0
	}
}

// End stops recording.
func (ic *Interceptor) End() {
	ic.mu.Lock()
	defer ic.mu.Unlock()
	ic.began = time.Time{}
	ic.progress.reset()
}

func (ic *Interceptor) recordingLocked() bool { return !ic.began.IsZero() }

func (ic *Interceptor) isRecording() bool {
	ic.mu.Lock()
	defer ic.mu.Unlock()
	return ic.recordingLocked()
}

// Take returns the versions, requests and denials since Begin or the last Take, in order.
func (ic *Interceptor) Take() trace.Step {
	ic.mu.Lock()
	defer ic.mu.Unlock()
	slices.SortStableFunc(ic.versions, func(a, b revision) int { return cmp.Compare(a.number, b.number) })
	versions := make([]trace.Version, len(ic.versions))
	for i, r := range ic.versions {
		versions[i] = r.Version
	}
	record := trace.Step{Versions: versions, Requests: ic.requests, Denials: ic.denials, WatchesBehind: ic.heldWatches.behind, HoldLapsed: ic.heldWatches.lapsed}
	ic.versions, ic.requests, ic.denials, ic.heldWatches.behind, ic.heldWatches.lapsed = nil, nil, nil, 0, false
	return record
}

// OperatorChanged reports whether the operator has created, updated or deleted each of the objects
// since Begin or the last Take. An object that names no namespace is in the given one, if its kind has any.
func (ic *Interceptor) OperatorChanged(objects []scenario.Ref, namespace string) bool {
	ic.mu.Lock()
	defer ic.mu.Unlock()
	for _, object := range objects {
		if !slices.ContainsFunc(ic.versions, func(r revision) bool {
			return r.Writer == trace.Operator && object.Names(r.Ref.Name) && r.Ref.GroupKind() == object.GroupKind() &&
				(r.Ref.Namespace == "" || r.Ref.Namespace == cmp.Or(object.Namespace, namespace))
		}) {
			return false
		}
	}
	return true
}

// A Hold keeps a client from writing. The zero value lets everything through.
type Hold struct {
	// Blocked is a client whose writes wait until the hold ends.
	Blocked trace.Client
	// NoPodWrites is a client whose writes to pods fail.
	NoPodWrites trace.Client
}

// SetHold replaces the current hold.
func (ic *Interceptor) SetHold(hold Hold) {
	ic.mu.Lock()
	defer ic.mu.Unlock()
	if hold != ic.hold {
		close(ic.released)
		ic.hold, ic.released = hold, make(chan struct{})
	}
}

// Watching reports whether the operator has asked for all objects of a
// resource since ForgetWatches, and the namespace if it asked for only one.
func (ic *Interceptor) Watching(resource schema.GroupResource) (namespace string, watching bool) {
	ic.mu.Lock()
	defer ic.mu.Unlock()
	namespace, watching = ic.watches[resource]
	return namespace, watching
}

// FirstRead is closed once the operator has read a resource of this name.
func (ic *Interceptor) FirstRead(resource string) <-chan struct{} {
	ic.mu.Lock()
	defer ic.mu.Unlock()
	if ic.reads[resource] == nil {
		ic.reads[resource] = make(chan struct{})
	}
	return ic.reads[resource]
}

// ReadAll starts all that waits for a [Interceptor.FirstRead].
func (ic *Interceptor) ReadAll() {
	ic.mu.Lock()
	defer ic.mu.Unlock()
	for resource := range ic.reads {
		ic.noteReadLocked(resource)
	}
}

// MarkRead is [Interceptor.ReadAll] for one resource.
func (ic *Interceptor) MarkRead(resource string) {
	ic.mu.Lock()
	defer ic.mu.Unlock()
	ic.noteReadLocked(resource)
}

func (ic *Interceptor) noteReadLocked(resource string) {
	if read := ic.reads[resource]; read != nil {
		select {
		case <-read:
		default:
			close(read)
		}
	}
}

// ForgetWatches is for when the operator's process is replaced.
func (ic *Interceptor) ForgetWatches() {
	ic.mu.Lock()
	defer ic.mu.Unlock()
	clear(ic.watches)
	clear(ic.informers)
	clear(ic.heldWatches.expired)
}

// CRDsChanged is when a CustomResourceDefinition was last written.
func (ic *Interceptor) CRDsChanged() time.Time {
	ic.mu.Lock()
	defer ic.mu.Unlock()
	return ic.crdsChanged
}
