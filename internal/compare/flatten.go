package compare

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/seatrial/seatrial/internal/jsontag"
	"github.com/seatrial/seatrial/internal/memo"
	"github.com/seatrial/seatrial/internal/scenario"
)

// A Leaf is one scalar of an object.
type Leaf struct {
	// Value is a string, an int64, a float64 or a bool.
	Value any
	// Area is the part of the object that the leaf belongs to, such as
	// metadata.annotations. Differences in one area are taken to have one cause.
	Area string
	// Optional is set where Kubernetes tells an absent value from a zero.
	Optional bool
	// Inner is set for a leaf inside a string: a line of a file, or a field of embedded JSON.
	Inner bool
	// collection is the path of the nearest list or map around it.
	collection string
	// unmasked is the original text, if Value has a time, a UID or an address masked.
	unmasked string
}

// Text is the value as it would be written in a file.
func (l Leaf) Text() string { return fmt.Sprint(l.Value) }

// Unmasked is the text with its times, UIDs and addresses, or "" if it has none.
func (l Leaf) Unmasked() string { return l.unmasked }

// Leaves are an object's scalars by path. List items are named by their key, as
// in ports[port=80].name, so that order makes no difference.
type Leaves map[string]Leaf

// A position is where in an object the walk is.
type position struct {
	path, collection string
	keys             []string
	// goType is Kubernetes' own type for this value, where known.
	goType reflect.Type
	schema schemaType
	// depth counts the nested strings, such as JSON in a YAML file, that the walk is inside.
	depth int
}

type documentKey struct {
	apiVersion, kind string
	digest           [sha256.Size]byte
}

// flattened has the versions of the cases that are being judged. Each check compares them, and more than once.
var flattened = memo.New[documentKey, Leaves](1024)

// flatten leaves out status, and the metadata that only the API server writes. No one may change the result.
func flatten(ref scenario.Ref, document json.RawMessage) Leaves {
	return flattened.Get(documentKey{ref.APIVersion, ref.Kind, sha256.Sum256(document)}, func() Leaves { return leavesOf(ref, document) })
}

func leavesOf(ref scenario.Ref, document json.RawMessage) Leaves {
	var object map[string]any
	if utiljson.Unmarshal(document, &object) != nil {
		return nil
	}
	delete(object, "status")
	delete(object, "apiVersion")
	delete(object, "kind")
	metadata, _ := object["metadata"].(map[string]any)
	object["metadata"] = map[string]any{
		"labels": metadata["labels"], "annotations": metadata["annotations"], "ownerReferences": metadata["ownerReferences"],
	}
	leaves := Leaves{}
	kind := schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind)
	leaves.walk(position{goType: scheme.Scheme.AllKnownTypes()[kind], schema: typeOf(kind)}, object)
	return leaves
}

func (l Leaves) walk(at position, value any) {
	switch value := value.(type) {
	case nil:
	case map[string]any:
		for key, member := range value {
			if key != scenario.TriggerMark {
				l.walk(at.member(key), member)
			}
		}
	case []any:
		byKey, declared := map[string][]any{}, at.schema.listKeys()
		for i, item := range value {
			key, content := identify(item, declared, i)
			byKey[key] = append(byKey[key], content)
		}
		seen := map[string]int{}
		for key, duplicates := range byKey { // several, as with one port on TCP and UDP
			slices.SortFunc(duplicates, func(a, b any) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
			for _, content := range duplicates {
				l.walk(at.item(distinct(key, seen)), content)
			}
		}
	case string:
		l.walkString(at, value)
	default:
		l.add(at, value)
	}
}

func (l Leaves) add(at position, value any) {
	l[at.path] = Leaf{
		Value: value, Area: area(at.keys), collection: at.collection, Inner: at.depth > 0,
		Optional: at.goType != nil && at.goType.Kind() == reflect.Pointer,
	}
}

var (
	quantityType = reflect.TypeFor[resource.Quantity]()
	bytesType    = reflect.TypeFor[[]byte]()
)

func (l Leaves) walkString(at position, text string) {
	if jsontag.Indirect(at.goType) == quantityType {
		if quantity, err := resource.ParseQuantity(text); err == nil {
			l.add(at, canonical(quantity))
			return
		}
	}
	const maxDepth = 4
	if at.depth < maxDepth {
		text = decoded(text, at.goType == bytesType)
		if content, structured := parse(text); structured {
			l.walk(position{path: at.path + innerMark, keys: at.keys, collection: at.path, depth: at.depth + 1}, content)
			return
		}
	}
	masked := maskVolatile(text)
	if l.add(at, masked); masked != text {
		leaf := l[at.path]
		leaf.unmasked = text
		l[at.path] = leaf
	}
}

// canonical spells equal quantities alike: 1024Mi and 1073741824 are both 1Gi.
func canonical(quantity resource.Quantity) string {
	format := resource.DecimalSI
	if bytes, whole := quantity.AsInt64(); whole && bytes%1024 == 0 && bytes%1000 != 0 {
		format = resource.BinarySI
	}
	return resource.NewDecimalQuantity(*quantity.AsDec(), format).String()
}

// innerMark separates the path of a string from a path inside it, as in data.config > port.
const innerMark = " > "

func (at position) member(key string) position {
	next := position{keys: at.keys, collection: at.collection, schema: at.schema.member(key), depth: at.depth}
	switch {
	case !isPlainKey(key):
		next.path = at.path + "[" + strconv.Quote(key) + "]"
	case at.path == "" || strings.HasSuffix(at.path, innerMark):
		next.path = at.path + key
	default:
		next.path = at.path + "." + key
	}
	if at.depth == 0 {
		next.keys = append(slices.Clip(at.keys), key)
	}
	switch parent := jsontag.Indirect(at.goType); {
	case parent == nil:
		next.collection = at.path
	case parent.Kind() == reflect.Map:
		next.goType, next.collection = parent.Elem(), at.path
	case parent.Kind() == reflect.Struct:
		next.goType = jsontag.FieldType(parent, key)
	}
	return next
}

// isPlainKey matches ^[\w-]+$. It runs for every key, where a regular expression is too slow.
func isPlainKey(key string) bool {
	return key != "" && !strings.ContainsFunc(key, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '_' && r != '-'
	})
}

func (at position) item(key string) position {
	next := position{path: at.path + "[" + key + "]", keys: at.keys, collection: at.path, schema: at.schema.item(), depth: at.depth}
	if list := jsontag.Indirect(at.goType); list != nil && list.Kind() == reflect.Slice {
		next.goType = list.Elem()
	}
	return next
}

func distinct(key string, seen map[string]int) string {
	if seen[key]++; seen[key] > 1 {
		return fmt.Sprintf("%s#%d", key, seen[key])
	}
	return key
}

// area cuts a path after its second key, or after the field of a pod or container.
func area(keys []string) string {
	end := 2
	if i := slices.Index(keys, "template"); i >= 0 {
		if end = i + 3; end <= len(keys) && strings.HasSuffix(strings.ToLower(keys[end-1]), "containers") {
			end++
		}
	} else if len(keys) > 0 && keys[0] != "spec" && keys[0] != "metadata" && keys[0] != scenario.Observed {
		end = 1
	}
	return strings.Join(keys[:min(end, len(keys))], ".")
}

// HasAround reports whether the list item that path leads through is there, if it leads through one.
func (l Leaves) HasAround(path string) bool {
	return l.hasUnder(path[:strings.LastIndex(path, "]")+1])
}

func (l Leaves) hasUnder(prefix string) bool {
	for path := range l {
		if strings.HasPrefix(path, prefix) {
			return true
		}
	}
	return false
}
