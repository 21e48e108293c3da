// Package memstore is the API server's storage, in memory. It takes the place of both etcd and the watch
// cache: each version is encoded and decoded once, and a read shows every write that a watch has told of.
package memstore

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
)

// A DB holds the objects of all resources, under one sequence of revisions. It is safe for concurrent use.
type DB struct {
	mu       sync.Mutex
	revision uint64
	tables   map[string]*table
}

// New returns an empty DB whose first write follows the given revision.
func New(revision uint64) *DB {
	return &DB{revision: max(revision, 1), tables: map[string]*table{}}
}

// Revision is that of the last write. It does not return if the DB is stuck.
func (db *DB) Revision() uint64 {
	db.mu.Lock()
	defer db.mu.Unlock()
	return db.revision
}

// A table has the objects of one resource, which all of its API versions share. The DB's lock guards it.
type table struct {
	db   *DB
	live map[string]*entry
	// history has each change after the revision compacted.
	history   []change
	compacted uint64
	watchers  map[*watcher]struct{}
}

// A change has no before if it is a create, and no after if it is a delete.
type change struct {
	key           string
	before, after *entry
	revision      uint64
	at            time.Time
}

const (
	// A list can be continued, and a watch resumed, for as long as with kube-apiserver's default compaction.
	historyAge    = 5 * time.Minute
	historyLength = 1000
	// Older versions keep only their bytes, which cost Go's garbage collector nothing.
	decodedHistory = 16
)

func (db *DB) table(name string) *table {
	db.mu.Lock()
	defer db.mu.Unlock()
	if db.tables[name] == nil {
		db.tables[name] = &table{db: db, live: map[string]*entry{}, watchers: map[*watcher]struct{}{}}
	}
	return db.tables[name]
}

// get returns nil if the key does not exist.
func (t *table) get(key string) (_ *entry, revision uint64) {
	t.db.mu.Lock()
	defer t.db.mu.Unlock()
	return t.live[key], t.db.revision
}

// swap replaces what a key holds, unless that is no longer before. It returns the new revision, or else 0.
func (t *table) swap(key string, before, after *entry) uint64 {
	t.db.mu.Lock()
	defer t.db.mu.Unlock()
	if t.live[key] != before {
		return 0
	}
	t.db.revision++
	if after == nil {
		delete(t.live, key)
	} else {
		after.revision, t.live[key] = t.db.revision, after
	}
	c := change{key, before, after, t.db.revision, time.Now()}
	t.history = append(t.history, c)
	if i := len(t.history) - 1 - decodedHistory; i >= 0 && t.history[i].before != nil {
		t.history[i].before.decoded.Store(nil)
	}
	for len(t.history) > historyLength || c.at.Sub(t.history[0].at) > historyAge {
		t.compactLocked(t.history[0].revision)
	}
	for w := range t.watchers {
		w.offerLocked(c)
	}
	return c.revision
}

func (t *table) compactLocked(revision uint64) {
	for len(t.history) > 0 && t.history[0].revision <= revision {
		t.history[0], t.history = change{}, t.history[1:]
	}
	t.compacted = revision
}

// A keyRange is one key, or with a final slash all keys under it.
type keyRange struct {
	key       string
	recursive bool
}

func (r keyRange) has(key string) bool {
	return key == r.key || r.recursive && strings.HasPrefix(key, r.key)
}

var errCompacted = errors.New("that revision has been compacted")

// atLocked returns the entries as they were at a revision, in the order of their keys.
func (t *table) atLocked(keys keyRange, revision uint64) ([]*entry, error) {
	if revision < t.compacted {
		return nil, errCompacted
	}
	then := t.live
	if n := len(t.history); n > 0 && t.history[n-1].revision > revision {
		then = maps.Clone(then)
		for _, c := range slices.Backward(t.history) {
			if c.revision > revision {
				then[c.key] = c.before
			}
		}
	}
	var entries []*entry
	for key, e := range then {
		if e != nil && keys.has(key) {
			entries = append(entries, e)
		}
	}
	slices.SortFunc(entries, func(a, b *entry) int { return strings.Compare(a.key, b.key) })
	return entries, nil
}
