package field

import "slices"

// Get returns the value at p, not a copy of it, and whether there is one.
func Get(obj Object, p Path) (any, bool) {
	var value any = obj
	for _, segment := range p {
		var ok bool
		if value, ok = step(value, segment); !ok {
			return nil, false
		}
	}
	return value, true
}

// With returns a deep copy of obj that has a copy of value at p, making parents
// as needed. Lists never get holes: an index past the end appends.
func With(obj Object, p Path, value any) Object {
	edited, _ := put(clone(obj), p, clone(value)).(Object)
	return edited
}

// Without returns a deep copy of obj that lacks the value at p. Parents stay,
// even if left empty, and the later items of a list move up.
func Without(obj Object, p Path) Object {
	edited, _ := drop(clone(obj), p).(Object)
	return edited
}

// As returns a deep copy of obj that has at p what model has there, be that nothing.
func As(model, obj Object, p Path) Object {
	if value, found := Get(model, p); found {
		return With(obj, p, value)
	}
	return Without(obj, p)
}

func step(parent any, segment Segment) (any, bool) {
	if !segment.IsIndex {
		obj, _ := parent.(Object)
		value, ok := obj[segment.Key]
		return value, ok
	}
	list, _ := parent.([]any)
	if segment.Index < 0 || segment.Index >= len(list) {
		return nil, false
	}
	return list[segment.Index], true
}

func put(parent any, p Path, value any) any {
	if len(p) == 0 {
		return value
	}
	child, exists := step(parent, p[0])
	child = put(child, p[1:], value)
	if p[0].IsIndex {
		list, _ := parent.([]any)
		if !exists {
			return append(list, child)
		}
		list[p[0].Index] = child
		return list
	}
	obj, _ := parent.(Object)
	if obj == nil {
		obj = Object{}
	}
	obj[p[0].Key] = child
	return obj
}

func drop(parent any, p Path) any {
	if len(p) == 0 {
		return Object{}
	}
	child, exists := step(parent, p[0])
	switch {
	case !exists:
		return parent
	case len(p) > 1:
		return put(parent, p[:1], drop(child, p[1:]))
	case p[0].IsIndex:
		return slices.Delete(parent.([]any), p[0].Index, p[0].Index+1)
	default:
		delete(parent.(Object), p[0].Key)
		return parent
	}
}

func clone(value any) any {
	switch value := value.(type) {
	case Object:
		copied := make(Object, len(value))
		for key, member := range value {
			copied[key] = clone(member)
		}
		return copied
	case []any:
		copied := make([]any, len(value))
		for i, item := range value {
			copied[i] = clone(item)
		}
		return copied
	default:
		return value
	}
}
