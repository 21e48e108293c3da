package child

import (
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// A note is what a Syncer last knew of a child. It spares work and exposes a cache
// that lags; a Syncer that has lost its notes reaches the same end.
type note struct {
	// version is the newest resourceVersion seen. It is empty after a write whose
	// outcome is not known, and after a deletion.
	version string
	// sum is of the wanted state that this version was found to be in.
	sum digest
	// deleted is set once the API server has accepted our deletion.
	deleted bool
}

// outdates reports whether cached may be from before the note was made.
func (n note) outdates(cached client.Object) bool {
	if cached.GetResourceVersion() == n.version {
		return false
	}
	order, err := resourceversion.CompareResourceVersion(cached.GetResourceVersion(), n.version)
	return err != nil || order < 0
}

type memory struct {
	mu      sync.Mutex
	notes   map[client.ObjectKey]map[ref]note // by owner
	blocked map[client.ObjectKey][]ref        // by owner: the objects in its way
	// statuses has, by owner, the version that its last status made.
	statuses map[client.ObjectKey]string
}

func (m *memory) keepStatus(key client.ObjectKey, owner client.Object) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.statuses == nil {
		m.statuses = map[client.ObjectKey]string{}
	}
	m.statuses[key] = owner.GetResourceVersion()
}

// isBeforeStatus is false if versions cannot be compared, or it might be true for ever.
func (m *memory) isBeforeStatus(key client.ObjectKey, owner client.Object) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	order, err := resourceversion.CompareResourceVersion(owner.GetResourceVersion(), m.statuses[key])
	return err == nil && order < 0
}

func (m *memory) recall(owner client.ObjectKey) map[ref]note {
	m.mu.Lock()
	defer m.mu.Unlock()
	notes := make(map[ref]note, len(m.notes[owner]))
	maps.Copy(notes, m.notes[owner])
	return notes
}

func (m *memory) keep(owner client.ObjectKey, notes map[ref]note, blocked []ref) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.notes == nil {
		m.notes, m.blocked = map[client.ObjectKey]map[ref]note{}, map[client.ObjectKey][]ref{}
	}
	m.notes[owner] = notes
	if len(blocked) > 0 {
		m.blocked[owner] = blocked
	} else {
		delete(m.blocked, owner)
	}
}

func (m *memory) forget(owner client.ObjectKey) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.notes, owner)
	delete(m.statuses, owner)
	delete(m.blocked, owner)
}

func (m *memory) waitingFor(r ref) []client.ObjectKey {
	m.mu.Lock()
	defer m.mu.Unlock()
	var owners []client.ObjectKey
	for owner, blocked := range m.blocked {
		if slices.Contains(blocked, r) {
			owners = append(owners, owner)
		}
	}
	return owners
}
