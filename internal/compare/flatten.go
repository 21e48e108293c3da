package compare

import (
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/seatrial/seatrial/internal/trial"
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
	// unmasked is the text as it stands, if Value has a time, a UID or an address masked.
	unmasked string
}

// Text is the value as it would stand in a file.
func (l Leaf) Text() string { return fmt.Sprint(l.Value) }

// Leaves are an object's scalars by path. List items stand under their key, as
// in ports[port=80].name, so that order makes no difference.
type Leaves map[string]Leaf

// A place is where the walk stands.
type place struct {
	path, collection string
	keys             []string
	// goType is Kubernetes' own type for this place, where known.
	goType   reflect.Type
	mergeKey string
	// depth counts the strings that the walk has gone into.
	depth int
}

// flatten leaves out status, and the metadata that only the API server writes.
func flatten(ref trial.Ref, document json.RawMessage) Leaves {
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
	leaves.walk(place{goType: scheme.Scheme.AllKnownTypes()[schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind)]}, object)
	return leaves
}

func (l Leaves) walk(at place, value any) {
	switch value := value.(type) {
	case nil:
	case map[string]any:
		for key, member := range value {
			if key != trial.ProdMark {
				l.walk(at.member(key), member)
			}
		}
	case []any:
		byKey := map[string][]any{}
		for i, item := range value {
			key, content := identify(item, at.mergeKey, i)
			byKey[key] = append(byKey[key], content)
		}
		seen := map[string]int{}
		for key, namesakes := range byKey { // several, as with one port on TCP and UDP
			slices.SortFunc(namesakes, func(a, b any) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
			for _, content := range namesakes {
				l.walk(at.item(distinct(key, seen)), content)
			}
		}
	case string:
		l.walkString(at, value)
	default:
		l.add(at, value)
	}
}

func (l Leaves) add(at place, value any) {
	l[at.path] = Leaf{
		Value: value, Area: area(at.keys), collection: at.collection, Inner: at.depth > 0,
		Optional: at.goType != nil && at.goType.Kind() == reflect.Pointer,
	}
}

var (
	quantityType = reflect.TypeFor[resource.Quantity]()
	bytesType    = reflect.TypeFor[[]byte]()
	plainKey     = regexp.MustCompile(`^[\w-]+$`)
)

func (l Leaves) walkString(at place, text string) {
	if indirect(at.goType) == quantityType {
		if quantity, err := resource.ParseQuantity(text); err == nil {
			l.add(at, canonical(quantity))
			return
		}
	}
	const maxDepth = 4
	if at.depth < maxDepth {
		text = decoded(text, at.goType == bytesType)
		if content, structured := parse(text); structured {
			l.walk(place{path: at.path + innerMark, keys: at.keys, collection: at.path, depth: at.depth + 1}, content)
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

// innerMark stands in a path where it goes into a string.
const innerMark = " > "

func (at place) member(key string) place {
	next := place{keys: at.keys, collection: at.collection, depth: at.depth}
	switch {
	case !plainKey.MatchString(key):
		next.path = at.path + "[" + strconv.Quote(key) + "]"
	case at.path == "" || strings.HasSuffix(at.path, innerMark):
		next.path = at.path + key
	default:
		next.path = at.path + "." + key
	}
	if at.depth == 0 {
		next.keys = append(slices.Clip(at.keys), key)
	}
	switch parent := indirect(at.goType); {
	case parent == nil:
		next.collection = at.path
	case parent.Kind() == reflect.Map:
		next.goType, next.collection = parent.Elem(), at.path
	case parent.Kind() == reflect.Struct:
		member := membersOf(parent)[key]
		next.goType, next.mergeKey = member.Type, member.Tag.Get("patchMergeKey")
	}
	return next
}

func (at place) item(key string) place {
	next := place{path: at.path + "[" + key + "]", keys: at.keys, collection: at.path, depth: at.depth}
	if list := indirect(at.goType); list != nil && list.Kind() == reflect.Slice {
		next.goType = list.Elem()
	}
	return next
}

// Lists for which Kubernetes declares no merge key mostly have one of these.
var likelyKeys = []string{"name", "key", "host", "path", "topologyKey", "type"}

// identify returns the key of a list item, and what stands under that key.
func identify(item any, mergeKey string, index int) (key string, content any) {
	switch item := item.(type) {
	case map[string]any:
		if metadata, ok := item["metadata"].(map[string]any); ok && metadata["name"] != nil {
			return fmt.Sprint("name=", metadata["name"]), item
		}
		for _, name := range append([]string{mergeKey}, likelyKeys...) {
			if value, has := item[name]; has && name != "uid" {
				return name + "=" + maskVolatile(fmt.Sprint(value)), item
			}
		}
	case line:
		return item.key, item.value
	case string:
		if flag, value, found := strings.Cut(item, "="); found && strings.HasPrefix(flag, "-") {
			return flag, value
		}
		if len(item) <= 80 && !strings.Contains(item, "\n") {
			return strconv.Quote(maskVolatile(item)), item
		}
	case int64, float64, bool:
		return fmt.Sprint(item), item
	}
	return strconv.Itoa(index), item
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
	} else if len(keys) > 0 && keys[0] != "spec" && keys[0] != "metadata" {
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
