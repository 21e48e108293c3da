package logs

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/seatrial/seatrial/internal/trace"
)

// A Crash is a panic or an exit, as the log tells it.
type Crash struct {
	Step int `json:"step"`
	// Fatal is set if the process ended, at the age Uptime.
	Fatal   bool          `json:"fatal,omitempty"`
	Uptime  time.Duration `json:"uptime,omitempty"`
	Message string        `json:"message"`
	// Top is the topmost function outside Go and Kubernetes, which may be a dependency's. Own is the topmost of the operator's own code.
	Top string `json:"top,omitempty"`
	Own string `json:"own,omitempty"`
	// Log has the message and those frames, or else the last lines.
	Log []string `json:"log,omitempty"`
}

// Signature is the same for crashes at one place, whatever the input.
func (c Crash) Signature() string {
	// What follows a colon or stands in quotes is mostly the input. In a runtime error it is the kind of error.
	what, _, _ := strings.Cut(strings.TrimPrefix(c.Message, "runtime error: "), ":")
	return strings.TrimSpace(c.Top + " " + Gist(quoted.ReplaceAllString(what, "")))
}

var (
	panicStart   = regexp.MustCompile(`^panic: |^fatal error: |Observed a panic|http: panic serving|panic: .*\[recovered\]`)
	runtimeError = regexp.MustCompile(`runtime error: [^"\t()]*[^"\t() ]`)
	panicMessage = regexp.MustCompile(`(?:panic"?[=:] ?"?|fatal error: |panic in reconciler: |panic serving \S+ )([^"\n\t]+)`)
	quoted       = regexp.MustCompile(`\\?["'].*`)
	recovered    = regexp.MustCompile(` \[recovered.*`)
	// A frame is a function on one line, and its file on the next.
	frame = regexp.MustCompile(`(?m)^\t?(\S+?)(?:\([^()\n]*\))?\n\t+(\S+\.go:\d+)`)
	// These are the frames of the panic itself, and of the libraries that every operator has.
	commonLibrary = regexp.MustCompile(`^(panic$|runtime[./]|k8s\.io/|sigs\.k8s\.io/controller-runtime|go\.uber\.org/|github\.com/go-logr/|(internal|net|reflect|strings|strconv|slices|sync|time|regexp|math|encoding)[./])`)
	// The files of a dependency are in the module cache, or vendored.
	dependency = regexp.MustCompile(`@v\d|(^|/)vendor/`)
	// The rest of Go's own packages can be the top of a stack, which makes an id, and are not the operator's.
	standardLibrary = regexp.MustCompile(`^(archive|bufio|bytes|cmp|compress|container|context|crypto|database|errors|fmt|hash|html|io|iter|log|maps|mime|os|path|sort|text|unicode)[./]`)
	unescaper       = strings.NewReplacer(`\n`, "\n", `\t`, "\t")
)

// startsPanic spares most lines the expression, since every line of every trace comes here.
func startsPanic(line string) bool {
	return (strings.Contains(line, "panic") || strings.HasPrefix(line, "fatal")) && panicStart.MatchString(line)
}

// CrashIn returns the first crash of a trace. A panic that the operator's library recovers from is one.
func CrashIn(t *trace.Trace) (Crash, bool) {
	for i, step := range t.Steps {
		crash := Crash{Step: i, Fatal: step.End == trace.Crashed, Uptime: step.Uptime}
		if start := slices.IndexFunc(step.Log, startsPanic); start >= 0 {
			crash.read(step.Log[start:])
			return crash, true
		}
		if crash.Fatal {
			const lastLines = 5
			crash.Message, crash.Log = step.Reason, Tail(lastLines, step)
			return crash, true
		}
	}
	return Crash{}, false
}

// read takes the message and the frames from a log that begins with a panic.
func (c *Crash) read(log []string) {
	const longestStack = 120
	text := unescaper.Replace(strings.Join(log[:min(len(log), longestStack)], "\n"))
	c.Message = "panic"
	if match := panicMessage.FindStringSubmatch(text); match != nil {
		c.Message = match[1]
	}
	firstLine, _, _ := strings.Cut(text, "\n")
	c.Message = recovered.ReplaceAllString(strings.TrimSpace(cmp.Or(runtimeError.FindString(firstLine), c.Message)), "")
	c.Log = []string{"panic: " + c.Message}
	for _, match := range frame.FindAllStringSubmatch(text, -1) {
		function, file := match[1], match[2]
		if commonLibrary.MatchString(function) {
			continue
		}
		isOwn := !dependency.MatchString(file) && !standardLibrary.MatchString(function)
		if isOwn || c.Top == "" {
			c.Top, c.Log = cmp.Or(c.Top, function), append(c.Log, function, "    "+file)
		}
		if isOwn {
			c.Own = function
			return
		}
	}
}
