package plan

import (
	"encoding/json"
	"regexp"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/internal/field"
)

// A format is that of a string which holds a document. It is edited key by key, since an operator that parses it turns any other text down.
type format struct {
	empty string
	// with adds a key, or changes the value of one that it has added.
	with func(document, key, value string) string
	// changed gives another value to a key of the user's own. It returns "" if there is none.
	changed func(document string) string
}

var (
	asJSON = structured("{}", field.Decode, func(object field.Object) ([]byte, error) { return json.Marshal(object) })
	asYAML = structured("", decodeYAML, func(object field.Object) ([]byte, error) { return yaml.Marshal(object) })
	// asLines is for properties and INI. A new key goes into the last section.
	asLines = format{
		with: func(document, key, value string) string {
			return strings.TrimPrefix(strings.TrimRight(document, "\n")+"\n", "\n") + key + "=" + value + "\n"
		},
		changed: func(document string) string {
			end := settingLine.FindStringSubmatchIndex(document)
			if end == nil {
				return ""
			}
			return document[:end[2]] + otherText(document[end[2]:end[3]]) + document[end[3]:]
		},
	}

	settingLine = regexp.MustCompile(`(?m)^[ \t]*[\w.\-]+[ \t]*=[ \t]*([^\s"']+)[ \t]*$`)
	namesFormat = regexp.MustCompile(`\b(json|ya?ml|properties|ini)$`)
	saysFormat  = regexp.MustCompile(`(?i)\b(?:(?:in|as) (?:an? )?(json|yaml|ini)\b(?:[^ ]|$| format| string| document)|(json|yaml|ini)[ -](?:string|document|formatted|encoded))`)
)

func decodeYAML(document json.RawMessage) field.Object {
	encoded, _ := yaml.YAMLToJSONStrict(document) // what is no YAML decodes to nil
	return field.Decode(encoded)
}

func structured(empty string, decode func(json.RawMessage) field.Object, encode func(field.Object) ([]byte, error)) format {
	set := func(document string, path field.Path, value any) string {
		encoded, _ := encode(field.With(decode([]byte(document)), path, value)) // it holds only what JSON can
		return string(encoded)
	}
	return format{
		empty: empty,
		with:  func(document, key, value string) string { return set(document, field.Keys(key), value) },
		changed: func(document string) string {
			for path, leaf := range field.Leaves(decode([]byte(document))) {
				switch leaf := leaf.(type) {
				case bool:
					return set(document, path, !leaf)
				case int64:
					return set(document, path, leaf+1)
				case string:
					if path.LastKey() != "apiVersion" && path.LastKey() != "kind" {
						return set(document, path, otherText(leaf))
					}
				}
			}
			return ""
		},
	}
}

// otherText keeps a number a number.
func otherText(text string) string {
	switch text {
	case "true":
		return "false"
	case "false":
		return "true"
	}
	return text + "1"
}

// formatOf goes by what the string holds, or else by its name and description.
func (s *schemaNode) formatOf(current any) (_ format, holdsDocument bool) {
	if text, isSet := current.(string); isSet {
		switch isMultiline := strings.Contains(text, "\n"); {
		case field.Decode([]byte(text)) != nil:
			return asJSON, true
		case isMultiline && !strings.Contains(text, "\n---") && len(decodeYAML([]byte(text))) > 0:
			return asYAML, true
		default:
			return asLines, isMultiline && settingLine.MatchString(text)
		}
	}
	if s.schema.Type != "string" || s.root != nil || len(s.choices()) > 0 || len(hintFor(s).values) > 0 {
		return format{}, false
	}
	named := namesFormat.FindString(words(s.key))
	if said := saysFormat.FindStringSubmatch(s.description()); named == "" && said != nil {
		named = strings.ToLower(said[1] + said[2])
	}
	switch named {
	case "json":
		return asJSON, true
	case "yaml", "yml":
		return asYAML, true
	}
	return asLines, named != ""
}

// documentMoves add a key, change it and remove it, and change one of the user's.
func (g *generator) documentMoves(t fieldPlan) (tiers [][]move) {
	s, current := t.setup.node, t.setup.current()
	f, holdsDocument := s.formatOf(current)
	if !holdsDocument {
		return nil
	}
	document, isSet := current.(string)
	if !isSet {
		document = f.with(f.empty, g.marker(s, 0), g.marker(s, 1))
		tiers = append(tiers, bothWays(nil, document))
	}
	grown := f.with(document, g.marker(s, 2), g.marker(s, 3))
	tiers = append(tiers, growAndShrink(document, grown))
	if changed := f.changed(document); changed != "" {
		tiers = append(tiers, []move{change(document, changed)})
	}
	return tiers
}
