package compare

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"
)

const maxUnpacked = 8 << 20

// decoded undoes base64, and gzip inside it, if the result is text. Short
// words are base64 by accident, so they are left unless the field is binary.
func decoded(text string, binary bool) string {
	const shortest = 16
	if !binary && len(text) < shortest {
		return text
	}
	raw, err := base64.StdEncoding.DecodeString(text)
	if err != nil {
		return text
	}
	if zipped, err := gzip.NewReader(bytes.NewReader(raw)); err == nil {
		if raw, err = io.ReadAll(io.LimitReader(zipped, maxUnpacked)); err != nil {
			return text
		}
	}
	if !utf8.Valid(raw) || bytes.ContainsFunc(raw, func(r rune) bool { return !unicode.IsPrint(r) && !unicode.IsSpace(r) }) {
		return text
	}
	return string(raw)
}

// A line of a text file is keyed by its name if it is a setting, such as port=80, and else by its text.
type line struct{ key, value string }

var setting = regexp.MustCompile(`^(?:export\s+)?([\w.\-/]+)\s*(?:=|:\s|\s)\s*(.*)$`)

// parse finds the structure of a string: JSON, YAML, or else lines.
func parse(text string) (content any, structured bool) {
	text = strings.TrimSpace(text)
	if strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[") {
		if utiljson.Unmarshal([]byte(text), &content) == nil {
			return content, true
		}
	}
	if !strings.Contains(text, "\n") || strings.HasPrefix(text, "-----BEGIN") {
		return nil, false
	}
	// The YAML parser would drop all documents but the first.
	if strings.Contains(text, ":") && !strings.Contains(text, "\n---") {
		var mapping map[string]any
		if encoded, err := yaml.YAMLToJSONStrict([]byte(text)); err == nil && utiljson.Unmarshal(encoded, &mapping) == nil && len(mapping) > 0 {
			return mapping, true
		}
	}
	var lines []any
	for raw := range strings.Lines(text) {
		raw = strings.TrimSpace(raw)
		if match := setting.FindStringSubmatch(raw); match != nil {
			lines = append(lines, line{match[1], match[2]})
		} else if raw != "" {
			lines = append(lines, line{strconv.Quote(maskVolatile(raw)), raw})
		}
	}
	return lines, true
}
