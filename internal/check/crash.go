package check

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/trial"
)

// A crash is a panic or an exit, as the log tells it.
type crash struct {
	step     int
	fatal    bool
	message  string
	function string
	log      []string
}

func (c crash) cause() string {
	// What follows a colon or stands in quotes is mostly the input. In a runtime error it is the kind of error.
	what, _, _ := strings.Cut(strings.TrimPrefix(c.message, "runtime error: "), ":")
	return strings.TrimSpace(c.function + " " + gist(quoted.ReplaceAllString(what, "")))
}

func (c crash) inWords(when string) string {
	what := "A reconcile panics"
	if c.fatal {
		what = "The operator crashes"
	}
	if c.function != "" {
		what += " in " + c.function[strings.LastIndex(c.function, "/")+1:]
	}
	return what + when + ": " + c.message
}

var (
	panicStart   = regexp.MustCompile(`^panic: |^fatal error: |Observed a panic|http: panic serving|panic: .*\[recovered\]`)
	runtimeError = regexp.MustCompile(`runtime error: [^"\t()]*[^"\t() ]`)
	panicMessage = regexp.MustCompile(`(?:panic"?[=:] ?"?|fatal error: |panic in reconciler: |panic serving \S+ )([^"\n\t]+)`)
	quoted       = regexp.MustCompile(`\\?["'].*`)
	recovered    = regexp.MustCompile(` \[recovered.*`)
	// A frame is a function on one line, and its file on the next.
	frame = regexp.MustCompile(`(?m)^\t?(\S+?)(?:\([^()\n]*\))?\n\t+(\S+\.go:\d+)`)
	// The frames of a panic on its way up, and of the libraries that it passed.
	library   = regexp.MustCompile(`^(panic$|runtime[./]|k8s\.io/|sigs\.k8s\.io/controller-runtime|go\.uber\.org/|github\.com/go-logr/|(internal|net|reflect|strings|strconv|slices|sync|time|regexp|math|encoding)[./])`)
	unescaper = strings.NewReplacer(`\n`, "\n", `\t`, "\t")
)

// startsPanic spares most lines the expression, since every line of every case comes here.
func startsPanic(line string) bool {
	return (strings.Contains(line, "panic") || strings.HasPrefix(line, "fatal")) && panicStart.MatchString(line)
}

func panicIn(recording *trial.Recording) (crash, bool) {
	for i, step := range recording.Steps {
		found := crash{step: i, fatal: step.End == trial.Crashed}
		if start := slices.IndexFunc(step.Log, startsPanic); start >= 0 {
			found.read(step.Log[start:])
			return found, true
		}
		if found.fatal {
			const lastWords = 5
			found.message, found.log = step.Reason, step.Log[max(0, len(step.Log)-lastWords):]
			return found, true
		}
	}
	return crash{}, false
}

// read takes the message and the operator's own topmost frame from a log that begins with a panic.
func (c *crash) read(log []string) {
	const longestTrace = 120
	text := unescaper.Replace(strings.Join(log[:min(len(log), longestTrace)], "\n"))
	c.message = "panic"
	if match := panicMessage.FindStringSubmatch(text); match != nil {
		c.message = match[1]
	}
	firstLine, _, _ := strings.Cut(text, "\n")
	c.message = recovered.ReplaceAllString(strings.TrimSpace(cmp.Or(runtimeError.FindString(firstLine), c.message)), "")
	c.log = []string{"panic: " + c.message}
	for _, match := range frame.FindAllStringSubmatch(text, -1) {
		if !library.MatchString(match[1]) {
			c.function = match[1]
			c.log = append(c.log, match[1], "    "+match[2])
			return
		}
	}
}
