// Package gate sits in the API server and sees every request with its outcome,
// and every version of every object with its writer.
//
// A write that changes nothing leaves resourceVersion alone and wakes no
// watcher, so it shows only here.
package gate

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/internal/trial"
)

const agentPrefix = "seatrial/"

// UserAgent is what a client with the admin's token sends to be known by name.
// A client with any other token is the operator.
func UserAgent(name trial.Client) string { return agentPrefix + string(name) }

func clientOf(authorization, userAgent, adminToken string) trial.Client {
	if authorization != "Bearer "+adminToken {
		return trial.Operator
	}
	if name, ours := strings.CutPrefix(userAgent, agentPrefix); ours {
		return trial.Client(name)
	}
	return trial.Server
}

// A Gate is safe for concurrent use. Until [Gate.Begin] it keeps no history.
type Gate struct {
	mu           sync.Mutex
	open         int
	restraint    Restraint
	released     chan struct{}
	watches      map[schema.GroupResource]string
	reads        map[string]chan struct{}
	live         map[string]*stored
	births       uint64
	kindsChanged time.Time
	ambush       ambush
	lent         []string
	hasten       func(runtime.Object)
	idleWrites   map[requestDigest]idleWrite

	began    time.Time
	versions []revision
	requests []trial.Request
	denials  []trial.Denial
	progress progress
}

// A revision is a version with its place in etcd's order.
type revision struct {
	trial.Version
	number uint64
}

// New returns a gate that lets everything through.
func New() *Gate {
	return &Gate{released: make(chan struct{}), reads: map[string]chan struct{}{}, watches: map[schema.GroupResource]string{}, live: map[string]*stored{}}
}

// Begin starts a record, and drops what came before.
func (g *Gate) Begin() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.began, g.versions, g.requests, g.denials = time.Now(), nil, nil, nil
	g.progress.reset()
}

// Continue starts the record of a case's next step, at whose start stands all that has not been taken.
func (g *Gate) Continue() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.began = time.Now()
	g.progress.reset()
	for i := range g.versions {
		g.versions[i].At = 0
	}
	for i := range g.requests {
		g.requests[i].At = 0
	}
	for i := range g.denials {
		g.denials[i].At = 0
	}
}

// End stops keeping history.
func (g *Gate) End() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.began = time.Time{}
	g.progress.reset()
}

func (g *Gate) recording() bool { return !g.began.IsZero() }

func (g *Gate) recordsNow() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.recording()
}

// Take returns the versions, requests and denials since Begin or the last Take, in order.
func (g *Gate) Take() trial.StepRecord {
	g.mu.Lock()
	defer g.mu.Unlock()
	slices.SortStableFunc(g.versions, func(a, b revision) int { return cmp.Compare(a.number, b.number) })
	versions := make([]trial.Version, len(g.versions))
	for i, r := range g.versions {
		versions[i] = r.Version
	}
	record := trial.StepRecord{Versions: versions, Requests: g.requests, Denials: g.denials}
	g.versions, g.requests, g.denials = nil, nil, nil
	return record
}

// A Restraint is what the gate does to clients. The zero value lets everything through.
type Restraint struct {
	// Held is a client whose writes wait until the restraint ends.
	Held trial.Client
	// KeptFromPods is one whose writes to pods fail.
	KeptFromPods trial.Client
}

// Restrain replaces the restraint in force.
func (g *Gate) Restrain(restraint Restraint) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if restraint != g.restraint {
		close(g.released)
		g.restraint, g.released = restraint, make(chan struct{})
	}
}

// Hasten has prepare change each new object before it is stored, gives the pods
// that a workload's controller deletes no grace period, and remembers idle writes. Nil ends that.
func (g *Gate) Hasten(prepare func(runtime.Object)) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.hasten, g.idleWrites = prepare, nil; prepare != nil {
		g.idleWrites = map[requestDigest]idleWrite{}
	}
}

func (g *Gate) hastener() func(runtime.Object) {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.hasten
}

// Watching reports whether the operator has asked for all objects of a
// resource since ForgetWatches, and the namespace if it asked for only one.
func (g *Gate) Watching(resource schema.GroupResource) (namespace string, watching bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	namespace, watching = g.watches[resource]
	return namespace, watching
}

// FirstRead is closed once the operator has read a resource of this name.
func (g *Gate) FirstRead(resource string) <-chan struct{} {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.reads[resource] == nil {
		g.reads[resource] = make(chan struct{})
	}
	return g.reads[resource]
}

// ForgetWatches is for when the operator's process is replaced.
func (g *Gate) ForgetWatches() {
	g.mu.Lock()
	defer g.mu.Unlock()
	clear(g.watches)
}

// KindsChanged is when a CustomResourceDefinition was last written.
func (g *Gate) KindsChanged() time.Time {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.kindsChanged
}
