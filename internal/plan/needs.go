package plan

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/seatrial/seatrial/internal/field"
)

// A Need is an object that a resource names. An operator or a pod often does nothing until it exists.
type Need struct {
	Kind, Name string
	// Keys are those of a Secret or a ConfigMap that the resource names beside it.
	Keys []string
	// MadeUp is true if the name is a generated value, and false if the user wrote it.
	MadeUp bool
	Maker  Maker
}

// Maker says who is to create a [Need].
type Maker int

// The makers of a Need.
const (
	ByUser Maker = iota
	// ByEither is for names that some operators look up, and others create.
	ByEither
	// ByOperator is for names that have create: true beside them.
	ByOperator
)

var madeUp = regexp.MustCompile(`^[a-z-]+-[` + consonants + `]{5}(-ref)?$`)

// referenceNames match the parent's key and the field's in lower-case words, as a hint does. The first that matches wins.
var referenceNames = []struct {
	name  *regexp.Regexp
	kind  string
	maker Maker
}{
	{regexp.MustCompile(`\b(secret|credential)s?( key)?( (ref|selector))?([ /](name|ref))?$`), "Secret", ByUser},
	{regexp.MustCompile(`\bconfig ?maps?( key)?( (ref|selector))?([ /](name|ref))?$`), "ConfigMap", ByUser},
	{regexp.MustCompile(`\bvolume attributes class([ /]name)?$`), "VolumeAttributesClass", ByUser},
	{regexp.MustCompile(`\b(storage|persistence|volume|pvc)[ /]class([ /]name)?$`), "StorageClass", ByUser},
	{regexp.MustCompile(`\bpriority class([ /]name)?$`), "PriorityClass", ByUser},
	{regexp.MustCompile(`\bruntime class([ /]name)?$`), "RuntimeClass", ByUser},
	{regexp.MustCompile(`\bingress[ /]class([ /]name)?$`), "IngressClass", ByUser},
	{regexp.MustCompile(`\bservice account( ref)?([ /]name)?$`), "ServiceAccount", ByEither},
	{regexp.MustCompile(`^persistent volume claim/claim name$|\bexisting (volume )?(claim|pvc)( name)?$`), "PersistentVolumeClaim", ByUser},
	{regexp.MustCompile(`\b(claim|pvc) name$`), "PersistentVolumeClaim", ByEither},
}

// Needs returns each object that a resource names, going by the names of the fields. It leaves out those marked
// optional. Of the user's own Secrets and ConfigMaps it has only those with a made-up key, and of their claims none.
func Needs(resource field.Object) (needs []Need) {
	for path, leaf := range field.Leaves(resource) {
		name, _ := leaf.(string)
		if top := path[0].Key; top == "metadata" || top == "status" || len(validation.IsDNS1123Subdomain(name)) > 0 {
			continue
		}
		for _, need := range needsAt(resource, path, name) {
			i := slices.IndexFunc(needs, func(other Need) bool { return other.Kind == need.Kind && other.Name == need.Name })
			if i < 0 {
				needs = append(needs, need)
				continue
			}
			needs[i].Keys, needs[i].Maker = slices.Compact(slices.Sorted(slices.Values(append(needs[i].Keys, need.Keys...)))), max(needs[i].Maker, need.Maker)
		}
	}
	return needs
}

func needsAt(resource field.Object, path field.Path, name string) (needs []Need) {
	for path[len(path)-1].IsIndex {
		path = path[:len(path)-1]
	}
	key, parent := path.LastKey(), path[:len(path)-1]
	holder, _ := field.Get(resource, parent)
	beside, _ := holder.(field.Object)
	if beside["optional"] == true {
		return nil
	}
	kinds, maker := kindsNamedBy(words(parent.LastKey())+"/"+words(key), beside)
	if maker == ByEither && beside["create"] == true {
		maker = ByOperator
	}
	for _, kind := range kinds {
		need := Need{Kind: kind, Name: name, MadeUp: madeUp.MatchString(name), Maker: maker}
		hasKeys := kind == "Secret" || kind == "ConfigMap"
		if hasKeys {
			need.Keys = slices.DeleteFunc(keysIn(beside), func(key string) bool { return !need.MadeUp && !madeUp.MatchString(key) })
		}
		if need.MadeUp || len(need.Keys) > 0 || !hasKeys && kind != "PersistentVolumeClaim" {
			needs = append(needs, need)
		}
	}
	return needs
}

// selectorMembers are name, key and optional.
const selectorMembers = 3

func kindsNamedBy(name string, beside field.Object) ([]string, Maker) {
	if strings.HasSuffix(name, "key") {
		return nil, ByUser
	}
	for _, reference := range referenceNames {
		if reference.name.MatchString(name) {
			return []string{reference.kind}, reference.maker
		}
	}
	// The selectors and the projections of both kinds have these shapes.
	if strings.HasSuffix(name, "/name") && (beside["key"] != nil && len(beside) <= selectorMembers || len(itemKeys(beside)) > 0) {
		return []string{"Secret", "ConfigMap"}, ByUser
	}
	return nil, ByUser
}

func keysIn(object field.Object) []string {
	keys := itemKeys(object)
	for _, name := range slices.Sorted(maps.Keys(object)) {
		if text, isText := object[name].(string); isText && strings.HasSuffix(words(name), "key") {
			keys = append(keys, text)
		}
	}
	return slices.DeleteFunc(keys, func(key string) bool { return len(validation.IsConfigMapKey(key)) > 0 })
}

// itemKeys returns the keys that a volume or a projection maps to paths.
func itemKeys(source field.Object) (keys []string) {
	items, _ := source["items"].([]any)
	for _, item := range items {
		object, _ := item.(field.Object)
		if key, isText := object["key"].(string); isText {
			keys = append(keys, key)
		}
	}
	return keys
}

// IsMadeUp reports whether a text is one of the markers, which no operator would come upon by itself.
func IsMadeUp(text string) bool { return madeUp.MatchString(text) }
