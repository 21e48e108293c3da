package plan

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	proseValue     = "[\"'`]?[A-Za-z][\\w-]*[\"'`]?"
	proseSeparator = `(?:,? (?:or|and) |, | ?[|/] ?)`
)

var (
	// As in "It can take either Ephemeral or Persistent".
	cuedList = regexp.MustCompile(`(?i)\b(?:either|one of(?: the following)?|(?:can|may|must) be(?: set to)?|(?:values|options|choices)(?: are| include)?):? \(?(` +
		proseValue + `(?:` + proseSeparator + proseValue + `)+)`)
	// As in "Provider type - http, grpc or file".
	trailingList = regexp.MustCompile(`(?: -|:) (` + proseValue + `(?:, ` + proseValue + `)*,? or ` + proseValue + `)(?:\.|$)`)

	listSeparator = regexp.MustCompile(proseSeparator)
	// These show that a match is part of a sentence, not a list of values.
	proseWords = strings.Fields("a an the it is be to in if of by not set used empty omitted unset specified created updated changed")
)

// listedInDescription returns the values that a description allows, if it lists them.
func listedInDescription(description string) []any {
	text := strings.ReplaceAll(strings.Join(strings.Fields(description), " "), "(s)", "")
	match := cuedList.FindStringSubmatch(text)
	if match == nil {
		match = trailingList.FindStringSubmatch(text)
	}
	if match == nil {
		return nil
	}
	var values []any
	for _, word := range listSeparator.Split(match[1], -1) {
		if word == "default" || word == "defaults" {
			break
		}
		if slices.Contains(proseWords, word) {
			return nil
		}
		values = append(values, strings.Trim(word, "\"'`"))
	}
	return distinct(values)
}

// As in "Default: 1", "Defaults to 3", "The default value is `0`" and "If not set, 2 are made".
var namedDefault = regexp.MustCompile("(?i)(?:\\bdefault(?:s|ed)?(?: value)?(?: to| is| of|:|=)|\\bif (?:not (?:set|specified)|unset|omitted),(?: it is)?) *[\"'`]?(\\d+)\\b")

// describedDefault returns the number that a description says an absent field stands for, or "".
func describedDefault(description string) string {
	if match := namedDefault.FindStringSubmatch(strings.Join(strings.Fields(description), " ")); match != nil {
		return match[1]
	}
	return ""
}

const fixedWords = `((cannot|can't|can not|must not|may not) be (updated|changed|modified|edited)|(is|are) immutable|` +
	`(is |can )?only (be )?(set|used|applied|applies|takes? effect) (at|on|during|when) (\w+ ){0,3}(creation|creating|created|bootstrap))`

var (
	saysFixed = regexp.MustCompile(`(?i)^immutable\b|\b` + fixedWords)
	// In an object's description, other sentences may be about only one of its members.
	saysWholeIsFixed = regexp.MustCompile(`(?i)(^|\. )(immutable\b|(it |this( \w+)? )?` + fixedWords + `)`)
	// This must be the whole first sentence: "Image to initialize the database with" may well be changed.
	saysBootstraps = regexp.MustCompile(`(?i)^(\w+ ){1,2}to (bootstrap|initiali[sz]e) (this|the|a new) (cluster|database|instance)(\.|$)`)
	saysInitial    = regexp.MustCompile(`(?i)^initial[^.]* (upon|on|at) creation\b`)
)

// isDescribedAsFixed reports whether a description says that s cannot be changed. It ignores Kubernetes'
// own wording, which authors often paste although it is about the child.
func (s *schemaNode) isDescribedAsFixed() bool {
	return slices.ContainsFunc(s.ancestry(), func(at *schemaNode) bool {
		text := strings.ReplaceAll(strings.Join(strings.Fields(at.schema.Description), " "), "Cannot be updated.", "")
		return at.name != "spec" && !at.inEmbeddedType() && (at == s && saysFixed.MatchString(text) || saysWholeIsFixed.MatchString(text) ||
			saysBootstraps.MatchString(text) || saysInitial.MatchString(text))
	})
}

var (
	versionName = regexp.MustCompile(`(?i)(image|tag|version)$`)
	lastVersion = regexp.MustCompile(`^((?:.*:)?v?(?:\d+\.)+)(\d+)([^:/@]*)$`)
)

// laterVersions returns the next patch releases of a version or tagged image.
// An operator that knows its application's versions may refuse any other.
func laterVersions(current string) []any {
	parts := lastVersion.FindStringSubmatch(current)
	if parts == nil {
		return nil
	}
	patch, err := strconv.Atoi(parts[2])
	if err != nil {
		return nil
	}
	return []any{parts[1] + strconv.Itoa(patch+1) + parts[3], parts[1] + strconv.Itoa(patch+2) + parts[3]}
}
