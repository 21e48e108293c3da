// Package logs is a view of a trace: the errors, failed dials and panics in the operator's log.
// It knows the formats of logging libraries and the words of Go and Kubernetes, and no operator's own.
package logs

import (
	"regexp"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/memo"
	"github.com/seatrial/seatrial/internal/trace"
)

var (
	errorLevel = regexp.MustCompile(`Reconciler error|(?i:failed to (list|watch))|^E\d{4} |(?i:level"?[=:] ?"?(error|fatal))|\bERROR\b`)
	errorField = regexp.MustCompile(`"?err(?:or)?"?[=:] ?"((?:[^"\\]|\\.)*)"`)
	// The API server says this to any operator whose cache is a moment behind.
	staleCache = regexp.MustCompile(`has been modified|already exists`)
	variable   = regexp.MustCompile(`[0-9a-f]{8}-[0-9a-f-]{27}|0x[0-9a-f]+|\d+(\.\d+)?`)
)

// Gist is a text without the numbers and ids that differ each time it is said.
func Gist(text string) string { return variable.ReplaceAllString(text, "#") }

// Novel returns the texts whose gist is in none of the others.
func Novel(texts []string, others ...[]string) []string {
	known := map[string]bool{}
	for _, text := range slices.Concat(others...) {
		known[Gist(text)] = true
	}
	return slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return known[Gist(text)] })
}

// IsConflict reports whether a text quotes the API server's answer to a write from a stale cache.
func IsConflict(text string) bool { return staleCache.MatchString(text) }

type lineMatch struct {
	pattern *regexp.Regexp
	line    string
}

// matched saves the waivers from searching the same control's log for each case.
var matched = memo.New[lineMatch, bool](8192)

func matching(pattern *regexp.Regexp, steps []trace.Step) (lines []string) {
	for _, step := range steps {
		for _, line := range step.Log {
			if matched.Get(lineMatch{pattern, line}, func() bool { return pattern.MatchString(line) }) {
				lines = append(lines, line)
			}
		}
	}
	return lines
}

// ErrorLines are the lines that were logged at the level of an error.
func ErrorLines(steps ...trace.Step) []string { return matching(errorLevel, steps) }

// Errors are the errors in those lines, conflicts aside.
func Errors(steps ...trace.Step) (messages []string) {
	for _, line := range ErrorLines(steps...) {
		if match := errorField.FindStringSubmatch(line); match != nil {
			line = strings.ReplaceAll(match[1], `\"`, `"`)
		}
		if !IsConflict(line) {
			messages = append(messages, line)
		}
	}
	return messages
}

// LastError is the last of the [Errors], or "". A failed dial counts only if there is no other.
func LastError(steps ...trace.Step) string {
	all := Errors(steps...)
	if others := slices.DeleteFunc(slices.Clone(all), dialError.MatchString); len(others) > 0 {
		all = others
	}
	if len(all) == 0 {
		return ""
	}
	return all[len(all)-1]
}

// Repeated returns the texts that are said too often to be an accident, in the order in which that shows.
func Repeated(texts []string) (lasting []string) {
	const often = 3
	times := map[string]int{}
	for _, text := range texts {
		if times[Gist(text)]++; times[Gist(text)] == often {
			lasting = append(lasting, text)
		}
	}
	return lasting
}

// LastingError returns an error that the operator logged again and again in the steps, and never in the control. A failed dial is none.
func LastingError(steps []trace.Step, control *trace.Trace) (message string, found bool) {
	for _, message := range Repeated(Novel(Errors(steps...), Errors(control.Steps...))) {
		if !dialError.MatchString(message) {
			return message, true
		}
	}
	return "", false
}

// Tail returns the last n lines.
func Tail(n int, steps ...trace.Step) (lines []string) {
	for _, step := range steps {
		lines = append(lines, step.Log...)
	}
	return lines[max(0, len(lines)-n):]
}
