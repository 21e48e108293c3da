package secret

import (
	"regexp"
	"slices"
	"strings"

	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/seatrial/seatrial/internal/field"
)

// A setting is one value of a file, under its key.
type setting struct{ key, value string }

var (
	settingLine = regexp.MustCompile(`^(?:export\s+|-\s+)?"?([\w.\-/]+)"?\s*[=:\s]\s*(.+)$`)
	// A heading holds no value: "server:", "http {", "[mysqld]", "</users>" or the frame of a PEM block.
	heading = regexp.MustCompile(`^(-----(BEGIN|END) [A-Z0-9 ]+-----|(- )?"?[\w.\- ]+"?\s*(:|:?\s*[{[|])|\[[a-z_. -]+\]|</?[\w.-]+>|[\W_]*)$`)
	word    = regexp.MustCompile(`[^\s"',;:=@<>()\[\]{}/&?]+`)
)

// takeApart returns a secret and the parts of it that an operator may print on their own: lines, credentials and generated
// words. An ordinary value in a file, such as "warning" in "level: warning", is returned only as a setting.
func takeApart(value string) (parts []string, settings []setting) {
	parts = []string{value}
	if !isText(value) {
		return parts, nil
	}
	settings = settingsOf(value)
	// A recording is masked again when it is judged, and its Secrets hold placeholders.
	inner := append(credentialsOf(value, settings), placeholderShape.FindAllString(value, -1)...)
	if plain, is := fromBase64(value); is {
		inner = append(inner, plain)
	}
	for _, s := range settings {
		if looksGenerated(s.value) && !strings.Contains(s.value, " ") {
			inner = append(inner, s.value)
		}
	}
	for _, piece := range slices.Compact(slices.Sorted(slices.Values(inner))) {
		if piece = strings.TrimSpace(piece); len(piece) >= shortest && len(piece) < len(value) {
			moreParts, moreSettings := takeApart(piece)
			parts, settings = append(parts, moreParts...), append(settings, moreSettings...)
		}
	}
	for line := range strings.Lines(value) {
		if line = strings.TrimSpace(line); heading.MatchString(line) {
			continue
		}
		parts = append(parts, line)
		for _, w := range word.FindAllString(line, -1) {
			if looksGenerated(w) {
				parts = append(parts, w)
			}
		}
	}
	return parts, settings
}

// credentialsOf returns the passwords and tokens inside a secret that has these settings.
func credentialsOf(value string, settings []setting) []string {
	found := credentialsIn(value, func(name, _ string) bool { return namesCredential(name) })
	for _, s := range settings {
		if namesCredential(s.key) && !isSwitch(s.value) {
			found = append(found, s.value)
		}
	}
	return found
}

// settingsOf reads JSON, or else lines of a key and a value.
func settingsOf(value string) (settings []setting) {
	add := func(key, value string) {
		if len(value) >= shortest {
			settings = append(settings, setting{key, value})
		}
	}
	var content field.Object
	if utiljson.Unmarshal([]byte(value), &content) == nil {
		for path, leaf := range field.Leaves(content) {
			add(path.LastKey(), Text(leaf))
		}
		return settings
	}
	for line := range strings.Lines(value) {
		line = strings.TrimSpace(line)
		if match := settingLine.FindStringSubmatch(line); match != nil && !heading.MatchString(line) && !strings.HasPrefix(match[2], "//") {
			add(match[1], unquoted(match[2]))
		}
	}
	return settings
}

func unquoted(value string) string { return strings.Trim(value, `"',; `) }
