package secret

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/seatrial/seatrial/internal/field"
)

// Mask replaces every secret in text. A masked text can be masked again, after more secrets were added.
func (s *Set) Mask(text string) string { return s.mask(text, &s.parts) }

// MaskInputs also replaces the user's values that may yet turn up in a Secret. It is for a text that is printed at once,
// and so cannot be masked again later.
func (s *Set) MaskInputs(text string) string { return s.mask(text, &s.parts, &s.inputs) }

func (s *Set) mask(text string, wanted ...*index) string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if s.short[text] && !s.public.has(text) {
		return Masked
	}
	return replace(text, search(text, func(text string) (found []match) {
		for _, x := range wanted {
			found = append(found, x.find(text)...)
		}
		return slices.DeleteFunc(append(found, findQuoted(s.short, text)...), func(m match) bool { return isSpared(&s.public, text, m) })
	}))
}

// isSpared reports whether a match is a public value, or is inside one and does not look generated.
func isSpared(public *index, text string, m match) bool {
	if public.has(m.value) {
		return true
	}
	const longestName = 253
	from, to := max(0, m.start-longestName), min(len(text), m.end+longestName)
	return len(m.value) >= shortest && !looksGenerated(m.value) &&
		slices.ContainsFunc(public.find(text[from:to]), func(around match) bool { return from+around.start <= m.start && m.end <= from+around.end })
}

// findQuoted finds short credentials in double quotes, where they cannot be a part of another word.
func findQuoted(short map[string]bool, text string) (found []match) {
	for value := range short {
		quoted := `"` + value + `"`
		for at := 0; len(value) >= shortestWhole; at += len(quoted) {
			next := strings.Index(text[at:], quoted)
			if next < 0 {
				break
			}
			at += next
			found = append(found, match{at + 1, at + 1 + len(value), value})
		}
	}
	return found
}

// replace masks each match. Matches that overlap share one mask.
func replace(text string, found []match) string {
	if len(found) == 0 {
		return text
	}
	slices.SortFunc(found, func(a, b match) int { return cmp.Compare(a.start, b.start) })
	var safe strings.Builder
	done := 0
	for _, m := range found {
		if m.start >= done {
			safe.WriteString(text[done:m.start] + Masked)
		}
		done = max(done, m.end)
	}
	return safe.String() + text[done:]
}

// MaskAll masks a copy of each text.
func (s *Set) MaskAll(texts []string) (safe []string) {
	for _, text := range texts {
		safe = append(safe, s.Mask(text))
	}
	return safe
}

// MaskValue masks a copy of a decoded JSON value. A number that is secret becomes a string.
func (s *Set) MaskValue(value any) any {
	return field.MapLeaves(value, func(_ field.Path, leaf any) any {
		text := Text(leaf)
		if safe := s.Mask(text); safe != text {
			return safe
		}
		return leaf
	})
}

// Text formats a scalar as an operator would write it into a Secret: 1000000, not 1e+06.
func Text(leaf any) string {
	if number, is := leaf.(float64); is {
		return strconv.FormatFloat(number, 'f', -1, 64)
	}
	return fmt.Sprint(leaf)
}

// MaskError returns err with its message masked.
func (s *Set) MaskError(err error) error {
	if err == nil {
		return nil
	}
	return maskedError{s.Mask(err.Error()), err}
}

type maskedError struct {
	message string
	cause   error
}

func (e maskedError) Error() string { return e.message }
func (e maskedError) Unwrap() error { return e.cause }

// Holds reports whether a value is or contains a secret, and so must not be saved. It also knows secrets too short for [Set.Mask].
func (s *Set) Holds(value string) bool {
	if s.Mask(value) != value {
		return true
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.values[value] && len(value) >= shortestWhole && len(value) < shortest && !isSwitch(value) && !s.public.has(value)
}

// HasSetting reports whether a secret file has this value under the key with which path ends.
// A report shows the line "alice wonderland" as a path and a value, and "wonderland" is secret only under "alice".
func (s *Set) HasSetting(path, value string) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	path, value = strings.TrimRight(path, `"]`), unquoted(value)
	return !s.public.has(value) && slices.ContainsFunc(s.settings[value], func(key string) bool { return strings.HasSuffix(path, key) })
}
