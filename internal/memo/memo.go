// Package memo remembers the latest results of a pure function.
package memo

import "k8s.io/utils/lru"

// A Cache is safe for concurrent use. No one may change a value that it has.
type Cache[K comparable, V any] struct{ known *lru.Cache }

// New returns a cache of that many results.
func New[K comparable, V any](size int) Cache[K, V] { return Cache[K, V]{lru.New(size)} }

// Get calls compute unless it has a result for the key.
func (c Cache[K, V]) Get(key K, compute func() V) V {
	if known, found := c.known.Get(key); found {
		return known.(V)
	}
	value := compute()
	c.known.Add(key, value)
	return value
}
