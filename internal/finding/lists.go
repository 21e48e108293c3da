package finding

import "slices"

// each never returns nil.
func each[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

func where[T any](items []T, holds func(T) bool) (matching []T) {
	for _, item := range items {
		if holds(item) {
			matching = append(matching, item)
		}
	}
	return matching
}

func without(names []string, others ...string) []string {
	return where(names, func(name string) bool { return !slices.Contains(others, name) })
}

// sorted has each name once.
func sorted(lists ...[]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}

// join returns the items of both lists, with those of one key combined.
func join[T any, Key comparable](list, more []T, keyOf func(T) Key, combine func(a, b T) T) []T {
	joined, places := list[:0:0], map[Key]int{}
	for _, item := range slices.Concat(list, more) {
		if i, seen := places[keyOf(item)]; seen {
			joined[i] = combine(joined[i], item)
		} else {
			places[keyOf(item)], joined = len(joined), append(joined, item)
		}
	}
	return joined
}

func union[T comparable](list, more []T) []T {
	return join(list, more, func(item T) T { return item }, func(first, _ T) T { return first })
}
