package campaign

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/check"
)

const masked = "(secret)"

// secrets are the values seen in any Secret. They also turn up in logs, messages and other objects.
type secrets map[string]bool

func (s secrets) add(object json.RawMessage) {
	var secret corev1.Secret
	if json.Unmarshal(object, &secret) != nil || secret.Kind != "Secret" {
		return
	}
	values := slices.Collect(maps.Values(secret.StringData))
	for _, value := range secret.Data {
		values = append(values, string(value))
	}
	for _, value := range values {
		s.addSpellings(value)
		for _, match := range credentialLine.FindAllStringSubmatch(value, -1) {
			s.addSpellings(match[1])
		}
	}
}

var credentialLine = regexp.MustCompile(`(?i)(?:pass|secret|token|key|auth)[\w.-]*"?\s*[=:]\s*"?([^\s",]+)`)

func (s secrets) addSpellings(value string) {
	// Masking "true" or "admin" wherever it stands would garble a report.
	const shortest = 6
	trimmed := strings.TrimSpace(value)
	if len(trimmed) < shortest {
		return
	}
	escaped, _ := json.Marshal(trimmed)
	quoted := strconv.Quote(trimmed)
	for _, spelling := range []string{
		trimmed, string(escaped[1 : len(escaped)-1]), quoted[1 : len(quoted)-1],
		base64.StdEncoding.EncodeToString([]byte(value)), base64.StdEncoding.EncodeToString([]byte(trimmed)),
	} {
		s[spelling] = true
	}
}

// Mask replaces the values of all Secrets seen so far.
func (c *Campaign) Mask(text string) string {
	c.store.mu.Lock()
	defer c.store.mu.Unlock()
	var found []string
	for value := range c.store.secrets {
		if strings.Contains(text, value) && !c.isName(value) {
			found = append(found, value)
		}
	}
	slices.SortFunc(found, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, value := range found {
		text = strings.ReplaceAll(text, value, masked)
	}
	return text
}

// isName spares what a Secret merely repeats, such as the namespace, or the name of a sample, its application or a Service.
func (c *Campaign) isName(value string) bool {
	return value == "default" || c.store.names[value] || slices.ContainsFunc(c.subjects, func(s *subject) bool {
		return value == s.Ref.Name || value == s.Ref.Namespace || strings.Contains(s.Ref.GroupKind().Group, value)
	})
}

func (c *Campaign) maskAll(texts []string) (safe []string) {
	for _, text := range texts {
		safe = append(safe, c.Mask(text))
	}
	return safe
}

func (c *Campaign) maskEvidence(e check.Evidence) check.Evidence {
	inSecret := e.Ref.Kind == "Secret" && strings.HasPrefix(e.Path, "data")
	mask := func(value any) any {
		if inSecret && value != nil {
			return masked
		}
		if text, ok := value.(string); ok {
			return c.Mask(text)
		}
		return value
	}
	if inSecret { // a path into a file quotes its lines
		e.Path, _, _ = strings.Cut(e.Path, " > ")
	}
	e.Path, e.Want, e.Got = c.Mask(e.Path), mask(e.Want), mask(e.Got)
	return e
}
