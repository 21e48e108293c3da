package plan

import (
	"reflect"
	"regexp"
	"slices"

	"github.com/seatrial/seatrial/internal/field"
)

// scalars returns the scalars of a tried field: itself, or those in its examples
// for which Kubernetes tells zero from absent.
func (g *generator) scalars(t fieldPlan) []Scalar {
	s := t.setup.node
	if s.isScalar() {
		values := t.values
		if current := t.setup.current(); current != nil {
			values = append(slices.Clone(values), current)
		}
		i := slices.IndexFunc(values, func(value any) bool { return !reflect.ValueOf(value).IsZero() })
		if i < 0 || s.inEmbeddedType() && !s.isPointer() {
			return nil
		}
		return []Scalar{g.scalar(s, s.path, t.setup.with(values[i]))}
	}
	var scalars []Scalar
	for _, value := range t.values {
		marked := t.setup.with(value)
		for _, path := range field.Changes(t.setup.with(t.setup.current()), marked) {
			leaf := s.nodeAt(path)
			if marker, _ := field.Get(marked, path); leaf != nil && leaf.isPointer() && marker != nil && !reflect.ValueOf(marker).IsZero() {
				scalars = append(scalars, g.scalar(leaf, path, marked))
			}
		}
	}
	return scalars
}

// nodeAt returns the node under s that a path of the resource leads to, or nil.
func (s *schemaNode) nodeAt(path field.Path) *schemaNode {
	if len(path) < len(s.path) || !slices.Equal(path[:len(s.path)], s.path) {
		return nil
	}
	for _, segment := range path[len(s.path):] {
		if s.entry != nil {
			s = s.entry
		} else if s = s.member(segment.Key); s == nil {
			return nil
		}
	}
	return s
}

// isPointer reports whether Kubernetes holds s as a pointer to a plain scalar.
// Its enums are left out, since their zero is invalid.
func (s *schemaNode) isPointer() bool {
	return s.kubeType != nil && s.kubeType.Kind() == reflect.Pointer && s.kubeType.Elem().PkgPath() == ""
}

// Kubernetes declares these int64, and refuses large ones.
var narrowName = regexp.MustCompile(`\b(run as (user|group)|fs group|uid|gid|port|replicas|expiration seconds)$`)

func (g *generator) scalar(s *schemaNode, path field.Path, marked field.Object) Scalar {
	marker, _ := field.Get(marked, path)
	optional := path
	if s.isWrapped() {
		optional = path[:len(path)-1]
	}
	scalar := Scalar{
		Field: s.name, Root: s.rootName(), Path: path, Marker: marker, Marked: marked,
		Absent: g.ifValid(field.Without(marked, optional)),
		Zero:   g.ifValid(field.With(marked, path, zeroOf(marker))),
	}
	if describedDefault(s.description()) == "0" { // then absent is meant to arrive as zero
		scalar.Absent = nil
	}
	if number, ok := marker.(int64); ok && s.limits().Format == "int64" && !narrowName.MatchString(words(s.key)) {
		large := 1<<32 + number
		if scalar.Large = g.ifValid(field.With(marked, path, large)); scalar.Large != nil {
			scalar.LargeMarker = large
		}
	}
	return scalar
}

// isWrapped reports whether s is the one required member of an optional object.
func (s *schemaNode) isWrapped() bool {
	wrapper := s.parent
	return s.isRequired() && len(s.path) > 2 && len(wrapper.limits().Required) == 1 && !wrapper.isEntry() && !wrapper.isRequired()
}

func zeroOf(marker any) any {
	if _, ok := marker.(float64); ok {
		return int64(0)
	}
	return reflect.Zero(reflect.TypeOf(marker)).Interface()
}

func (g *generator) ifValid(resource field.Object) field.Object {
	if !g.valid(resource) {
		return nil
	}
	return resource
}
