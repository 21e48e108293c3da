package plan

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/field"
)

// A Need is a Secret or a ConfigMap that a made-up value names. An operator often does nothing until it exists.
type Need struct {
	Kind, Name string
	// Keys are those that the resource names beside it.
	Keys []string
}

var (
	madeUp         = regexp.MustCompile(`^[a-z-]+-[` + consonants + `]{5}(-ref)?$`)
	namesSecret    = regexp.MustCompile(`\b(secret|credential)s?( key)?( (ref|selector))?([ /](name|ref))?$`)
	namesConfigMap = regexp.MustCompile(`\bconfig ?maps?( key)?( (ref|selector))?([ /](name|ref))?$`)
)

// selectorMembers are name, key and optional.
const selectorMembers = 3

// Needs returns the Secrets and ConfigMaps that a resource names with made-up values, going by
// the names of the fields. It leaves out those marked optional.
func Needs(resource field.Object) (needs []Need) {
	var walk func(value any, parent, key string, beside field.Object)
	walk = func(value any, parent, key string, beside field.Object) {
		switch value := value.(type) {
		case field.Object:
			for _, name := range slices.Sorted(maps.Keys(value)) {
				walk(value[name], key, name, value)
			}
		case []any:
			for _, item := range value {
				walk(item, parent, key, beside)
			}
		case string:
			if !madeUp.MatchString(value) || beside["optional"] == true {
				return
			}
			switch name := words(parent) + "/" + words(key); {
			case strings.HasSuffix(name, "key"):
			case namesSecret.MatchString(name):
				needs = append(needs, Need{"Secret", value, keysIn(beside)})
			case namesConfigMap.MatchString(name):
				needs = append(needs, Need{"ConfigMap", value, keysIn(beside)})
			case key == "name" && beside["key"] != nil && len(beside) <= selectorMembers: // both kinds' selectors have this shape
				needs = append(needs, Need{"Secret", value, keysIn(beside)}, Need{"ConfigMap", value, keysIn(beside)})
			}
		}
	}
	walk(resource["spec"], "", "spec", nil)
	return needs
}

func keysIn(object field.Object) (keys []string) {
	for _, name := range slices.Sorted(maps.Keys(object)) {
		if text, isText := object[name].(string); isText && text != "" && strings.HasSuffix(words(name), "key") {
			keys = append(keys, text)
		}
	}
	return keys
}
