package check

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/trial"
)

// This file reads the signs that an operator did not simply carry out a spec.

var (
	webhookDown = regexp.MustCompile(`failed calling webhook|conversion webhook .* failed`)
	saysNo      = regexp.MustCompile(`(?i)refus|reject|invalid|unsupported|not ?(supported|allowed|permitted|possible)|forbid|cannot|can't|immutable|denied|error|fail|must |missing|not ?found`)
	troubled    = regexp.MustCompile(`(?i)degraded|stalled|blocked`)
	errorLine   = regexp.MustCompile(`(?i)\berror\b|^E\d{4} |\bfailed\b`)
	dialLine    = regexp.MustCompile(`(?i)dial (tcp|udp)|no such host|connection refused|i/o timeout|no route to host|network is unreachable|lookup \S+( on \S+)?:|name or service not known|no preferred addresses`)
	// nowhere is the dial of a pod that is too new to have an address.
	nowhere = regexp.MustCompile(`dial (tcp|udp) :\d`)
	// protects is a refusal to delete, as opposed to a failure to.
	protects = regexp.MustCompile(`(?i)protect|in use|still (used|referenced)|refus|not allowed|prevent|blocked`)
	// collides is the failure to make a child that another resource has.
	collides = regexp.MustCompile(`" already exists|already owned`)
	// An operator meets these whenever its cache is a moment behind.
	racing   = regexp.MustCompile(`has been modified|already exists`)
	variable = regexp.MustCompile(`[0-9a-f]{8}-[0-9a-f-]{27}|0x[0-9a-f]+|\d+(\.\d+)?`)
)

// gist is a text without the numbers and ids that differ each time it is said.
func gist(text string) string { return variable.ReplaceAllString(text, "#") }

// news returns the texts whose gist is in none of the others.
func news(texts []string, others ...[]string) []string {
	known := map[string]bool{}
	for _, text := range slices.Concat(others...) {
		known[gist(text)] = true
	}
	return slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return known[gist(text)] })
}

// A condition is one of a resource's status, in the fields that every style of them has.
type condition struct {
	Type               string `json:"type"`
	Status             string `json:"status"`
	Reason             string `json:"reason"`
	Message            string `json:"message"`
	ObservedGeneration int64  `json:"observedGeneration"`
}

func conditionsOf(resource field.Object) (conditions []condition) {
	list, _ := field.Get(resource, field.Keys("status", "conditions"))
	encoded, _ := json.Marshal(list)
	_ = json.Unmarshal(encoded, &conditions) // what has another shape is left empty
	return conditions
}

// objections are what the operator holds against the resource at the end of a
// recording: in its status, or in a warning event of a step from the given one on.
func (l Lab) objections(recording *trial.Recording, from int) (said []string) {
	resource := l.stored(recording)
	for _, c := range conditionsOf(resource) {
		if negative := saysNo.MatchString(c.Type) || troubled.MatchString(c.Type); negative && c.Status == "True" || !negative && saysNo.MatchString(c.Reason+" "+c.Message) {
			said = append(said, strings.TrimSuffix(fmt.Sprintf("%s=%s (%s): %s", c.Type, c.Status, c.Reason, c.Message), ": "))
		}
	}
	status, _ := resource["status"].(field.Object)
	for name, value := range status {
		if text, ok := value.(string); ok && text != "" && saysNo.MatchString(name+" "+text) {
			said = append(said, fmt.Sprintf("status.%s: %s", name, text))
		}
	}
	for _, step := range recording.Steps[min(from, len(recording.Steps)):] {
		for _, version := range step.Versions {
			if text, warns := warning(version); warns && !racing.MatchString(text) {
				said = append(said, text)
			}
		}
	}
	slices.Sort(said)
	return said
}

// newObjection is one that came with the given step or later, and that the sample does not get.
func (l Lab) newObjection(recording *trial.Recording, from int) (string, bool) {
	return first(news(l.objections(recording, from), l.objections(recording.Until(from), 0), l.objections(l.Baseline, 0)))
}

// objectionToCreate is one that a whole recording has, and the sample does not get.
func (l Lab) objectionToCreate(recording *trial.Recording) (string, bool) {
	return first(news(l.objections(recording, 0), l.objections(l.Baseline, 0)))
}

// StopsHalfway reports whether a create of the sample ended with an objection that a longer wait clears.
func (s *Subject) StopsHalfway(create *trial.Recording) bool {
	_, objects := Lab{Subject: s}.objectionToCreate(create)
	return objects
}

// objectionToEdit also counts an event that the operator had sent before the edit, if it sends it again.
func (l Lab) objectionToEdit(recording *trial.Recording, edit int) (string, bool) {
	return first(news(l.objections(recording, edit), l.objections(recording.Until(edit), edit), l.objections(l.Baseline, 0)))
}

func warning(version trial.Version) (text string, warns bool) {
	var event struct {
		corev1.Event
		Note string `json:"note"`
	}
	if version.Ref.Kind != "Event" || version.Writer != trial.Operator || json.Unmarshal(version.Object, &event) != nil {
		return "", false
	}
	return fmt.Sprintf("event %s: %s%s", event.Reason, event.Message, event.Note), event.Type == corev1.EventTypeWarning
}

// rejections are the operator's writes that the API server found invalid, and that it did not get through later.
func rejections(steps ...trial.StepRecord) (rejected []trial.Request) {
	for _, step := range steps {
		for _, request := range step.Requests {
			if !request.Writes() || request.Resource == "events" {
				continue
			}
			invalid := request.Code == http.StatusUnprocessableEntity || request.Code == http.StatusBadRequest
			if invalid || request.Code < http.StatusBadRequest {
				rejected = slices.DeleteFunc(rejected, func(r trial.Request) bool { return r.Resource == request.Resource && r.Name == request.Name })
			}
			if invalid {
				rejected = append(rejected, request)
			}
		}
	}
	return rejected
}

// badValue returns the API server's objection to a child of a resource, if it had none for the sample.
func (l Lab) badValue(steps ...trial.StepRecord) (message string, bad bool) {
	rejected, bad := l.newRejection(steps...)
	return rejected.Error, bad
}

func (l Lab) newRejection(steps ...trial.StepRecord) (trial.Request, bool) {
	ofSample := rejections(l.Baseline.Steps...)
	for _, rejected := range rejections(steps...) {
		if !slices.ContainsFunc(ofSample, func(known trial.Request) bool { return gist(known.Error) == gist(rejected.Error) }) {
			return rejected, true
		}
	}
	return trial.Request{}, false
}

func first(texts []string) (string, bool) {
	if len(texts) == 0 {
		return "", false
	}
	return texts[0], true
}

func logLines(pattern *regexp.Regexp, steps ...trial.StepRecord) (lines []string) {
	for _, step := range steps {
		for _, line := range step.Log {
			if pattern.MatchString(line) {
				lines = append(lines, line)
			}
		}
	}
	return lines
}

// repeated returns the texts that are said too often to be an accident, in the order in which that shows.
func repeated(texts []string) (lasting []string) {
	const often = 3
	times := map[string]int{}
	for _, text := range texts {
		if times[gist(text)]++; times[gist(text)] == often {
			lasting = append(lasting, text)
		}
	}
	return lasting
}

// lastingError returns an error that the operator logged again and again, and not for the sample.
func (l Lab) lastingError(steps ...trial.StepRecord) (line string, found bool) {
	for _, line := range repeated(news(logLines(errorLine, steps...), logLines(errorLine, l.Baseline.Steps...))) {
		if !racing.MatchString(line) && !dialLine.MatchString(line) {
			return errorIn(line), true
		}
	}
	return "", false
}

// Failure returns the error with which the operator ends every reconcile of the
// sample, both in a long wait and after many prods, or "".
func (s *Subject) Failure(prodded *trial.Recording) string {
	errorsIn := func(steps []trial.StepRecord) (messages []string) {
		for _, line := range logLines(errorLevel, steps...) {
			if !racing.MatchString(line) {
				messages = append(messages, errorIn(line))
			}
		}
		return messages
	}
	late := errorsIn(prodded.Steps[len(prodded.Steps)/2:])
	for _, message := range repeated(errorsIn(s.Baseline.Steps)) {
		if len(news([]string{message}, late)) == 0 {
			return message
		}
	}
	return ""
}

var loggedError = regexp.MustCompile(`"?err(?:or)?"?[=:] ?"((?:[^"\\]|\\.)*)"`)

// errorIn picks the error out of a structured log line.
func errorIn(line string) string {
	if match := loggedError.FindStringSubmatch(line); match != nil {
		return strings.ReplaceAll(match[1], `\"`, `"`)
	}
	return line
}

var loggedAddress = regexp.MustCompile(`(?:dial (?:tcp|udp)[46]?:? (?:lookup )?|lookup )([\w.\-\[\]:]*[\w\]])`)

// Dials are the addresses that the operator failed to reach. A plain process's are known only from its log.
func Dials(steps ...trial.StepRecord) (addresses []string) {
	for _, step := range steps {
		for _, address := range step.Dials {
			addresses = append(addresses, withPort(address, step.Log))
		}
		for _, r := range step.Requests {
			if r.Resource == "pods" && r.Code >= http.StatusInternalServerError && slices.Contains([]string{"exec", "log", "portforward", "proxy"}, r.Subresource) {
				addresses = append(addresses, "its pods by "+r.Subresource)
			}
		}
	}
	if len(addresses) == 0 {
		for _, line := range logLines(dialLine, steps...) {
			if match := loggedAddress.FindStringSubmatch(line); match != nil {
				addresses = append(addresses, match[1])
			}
		}
	}
	slices.Sort(addresses)
	return slices.Compact(addresses)
}

// withPort completes a host name from the log, since a DNS query has no port.
func withPort(host string, log []string) string {
	for _, line := range log {
		if _, rest, found := strings.Cut(line, host+":"); found {
			if port := rest[:len(rest)-len(strings.TrimLeft(rest, "0123456789"))]; port != "" {
				return host + ":" + port
			}
		}
	}
	return host
}
