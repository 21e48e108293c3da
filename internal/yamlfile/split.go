package yamlfile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"regexp"
	"strings"

	yamlv3 "go.yaml.in/yaml/v3"
	"sigs.k8s.io/yaml"
)

// A Document is one YAML document, as JSON.
type Document struct {
	Line int
	JSON []byte
}

// Only a document that begins indented or with a bracket can end before its text does.
var mayEndEarly = regexp.MustCompile(`^(\s*(#.*)?\n)*( +[^\s#]|[{[])`)

// Split leaves out empty documents.
func Split(text []byte) (documents []Document, err error) {
	if err := CheckLimits(text); err != nil {
		return nil, err
	}
	for line, part := range parts(text) {
		encoded, err := yaml.YAMLToJSONStrict([]byte(part))
		if err != nil { // again with the lines before it, so that the error counts from the top of the file
			_, again := yaml.YAMLToJSONStrict([]byte(strings.Repeat("\n", line-1) + part))
			if err = cmp.Or(again, err); !isOverridingMerge(part, err) {
				return nil, withYAMLAdvice(withoutValues(err, part, line), part)
			}
			if key := doubledKey(part); key != nil {
				return nil, fmt.Errorf("line %d: key %q already set in map", line+key.Line-1, key.Value)
			}
			if encoded, err = yaml.YAMLToJSON([]byte(part)); err != nil {
				return nil, fmt.Errorf("line %d: %w", line, err)
			}
		}
		line += len(part) - len(strings.TrimLeft(part, "\n"))
		if hasUnreadRest(part) {
			return nil, fmt.Errorf("line %d: more follows the end of this document: indent its keys alike, and put a line \"---\" between objects", line)
		}
		if !bytes.Equal(encoded, []byte("null")) {
			documents = append(documents, Document{line, encoded})
		}
	}
	return documents, nil
}

// parts yields the text between separators, with the line at which it begins.
func parts(text []byte) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		all := strings.ReplaceAll(strings.ReplaceAll(string(text), "\r\n", "\n"), "\r", "\n")
		start, first, offset, number := 0, 1, 0, 1
		for line := range strings.Lines(all) {
			if rest, found := cutSeparator(line); found {
				if !yield(first, asYAML(all[start:offset])) {
					return
				}
				start, first = offset+len(line)-len(rest), number
			}
			offset, number = offset+len(line), number+1
		}
		yield(first, asYAML(all[start:]))
	}
}

var jsonEscape = regexp.MustCompile(`(?i)\\ud[89ab]..\\ud[c-f]..|\\.`)

// asYAML rewrites the escapes that JSON has and the YAML parsers lack: that of a slash, and surrogate pairs.
func asYAML(part string) string {
	if !strings.Contains(part, `\`) || !json.Valid([]byte(part)) {
		return part
	}
	return jsonEscape.ReplaceAllStringFunc(part, func(escape string) string {
		if len(escape) > 2 || escape == `\/` {
			_ = json.Unmarshal([]byte(`"`+escape+`"`), &escape) // it is a part of valid JSON
		}
		return escape
	})
}

func cutSeparator(line string) (rest string, found bool) {
	line = strings.TrimPrefix(line, "\uFEFF") // it stands in the middle of files that were joined with cat
	switch {
	case !strings.HasPrefix(line, "---") && !strings.HasPrefix(line, "..."):
		return "", false
	case len(line) == 3 || line[3] == '\n':
		return line[3:], true
	default:
		return line[4:], line[3] == ' ' || line[3] == '\t'
	}
}

var (
	unknownAnchor = regexp.MustCompile(`unknown anchor '(.*)' referenced`)
	quotesValue   = regexp.MustCompile(`(?s)(invalid map key|unsupported map key|cannot decode).*`)
)

// withoutValues rewrites the parser's errors that quote a value. An unquoted password is a likely cause of them.
func withoutValues(err error, part string, line int) error {
	if match := unknownAnchor.FindStringSubmatch(err.Error()); match != nil {
		before, _, _ := strings.Cut(part, "*"+match[1])
		return fmt.Errorf("line %d: unknown anchor; define it, or quote a value that begins with *", line+strings.Count(before, "\n"))
	}
	if match := quotesValue.FindStringSubmatch(err.Error()); match != nil {
		return fmt.Errorf("in the document at line %d: %s; quote a value that begins with !, ? or {", line, strings.Replace(match[1], "decode", "decode a tagged value", 1))
	}
	return err
}

var slashComment = regexp.MustCompile(`(?m)^\s*// `)

func withYAMLAdvice(err error, part string) error {
	switch {
	case strings.Contains("\n"+part, "\n```"):
		return fmt.Errorf("%w; remove the lines with ``` that came from Markdown", err)
	case strings.Contains(part, ":\u00A0") || strings.Contains(part, "\n\u00A0"):
		return fmt.Errorf("%w; replace the no-break spaces (U+00A0) with plain ones", err)
	case slashComment.MatchString(part):
		return fmt.Errorf("%w; remove the comments that begin with //, which neither JSON nor YAML has", err)
	case strings.Contains(err.Error(), "cannot start any token"):
		return fmt.Errorf("%w; indent with spaces, not tabs, and quote a value that begins with @, %% or `", err)
	}
	return err
}

// hasUnreadRest finds what the parser drops in silence after the first
// document, such as a second JSON object. Nested under a key, that is an error.
func hasUnreadRest(part string) bool {
	if !mayEndEarly.MatchString(part) {
		return false
	}
	_, err := yaml.YAMLToJSON([]byte("all:" + strings.ReplaceAll("\n"+part, "\n", "\n ")))
	return err != nil
}

// isOverridingMerge recognises a key that overrides one from "<<", which the strict parser takes for doubled.
func isOverridingMerge(part string, err error) bool {
	return strings.Contains(part, "<<:") && strings.Contains(err.Error(), "already set")
}

// doubledKey finds a key that is written twice in one mapping.
func doubledKey(part string) *yamlv3.Node {
	var top yamlv3.Node
	_ = yamlv3.Unmarshal([]byte(part), &top) // the other parser has read it
	for open := []*yamlv3.Node{&top}; len(open) > 0; open = append(open[1:], open[0].Content...) {
		seen := map[string]bool{}
		for i := 0; open[0].Kind == yamlv3.MappingNode && i < len(open[0].Content); i += 2 {
			key := open[0].Content[i]
			if seen[key.Value] && key.Value != "<<" {
				return key
			}
			seen[key.Value] = true
		}
	}
	return nil
}
