package finding

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/source"
)

// A Symptom is a confirmed violation, with all the cases that show it. Baselines and `accept` match symptoms.
type Symptom struct {
	ID       string         `json:"id"`
	Check    string         `json:"check"`
	Severity check.Severity `json:"severity"`
	Kind     string         `json:"kind"`
	Message  string         `json:"message"`
	Fix      string         `json:"fix"`
	// Fields are all that it takes to show it. Setup are those among them that only set the scene, or of which any other would do.
	Fields []string `json:"fields"`
	Setup  []string `json:"setup,omitempty"`
	// NewFields are those that the baseline's entry for it does not list.
	NewFields []string `json:"newFields,omitempty"`
	// Location is where the first of the fields is declared, or else the kind.
	Location source.Location `json:"location,omitzero"`
	// Code is where the operator goes another way for the edit than for a create, the likeliest place first.
	Code []CodePoint `json:"code,omitempty"`
	// Steps are those of one case, in words. Objects, Log, LastError, Status and Timeline are from that same case.
	Steps   []string `json:"steps"`
	Objects []Object `json:"objects"`
	Log     []string `json:"log,omitempty"`
	// LastError is the last that the operator logged, and Status what it said about the resource in the end.
	LastError string   `json:"lastError,omitempty"`
	Status    []string `json:"status,omitempty"`
	// AlsoOn are the objects that other cases show it on.
	AlsoOn []string `json:"alsoOn,omitempty"`
	// Cases has one that shows it for each field but those of the setup, or for [NoField]. A baseline stores it.
	Cases map[string]CaseID `json:"cases,omitempty"`
	// Cause is the mechanism behind it, if the check could tell.
	Cause Cause `json:"cause,omitzero"`
	// Keys say what went wrong in words that all checks share. See [check.Violation].
	Keys     []string    `json:"signs,omitempty"`
	Timeline []TimedStep `json:"timeline,omitempty"`

	// Replay is for its finding file.
	Replay Replay `json:"-"`

	// unlistedChecks had symptoms that this one explains, in a report of a release that did not list symptoms.
	unlistedChecks []string
}

// Is reports whether an id that a user has stored means this symptom: its own, or its cause's.
func (s Symptom) Is(id string) bool { return id == s.ID || id != "" && id == s.Cause.ID }

// testedFields are those that are broken. They are what a baseline lists.
func (s Symptom) testedFields() []string { return without(s.Fields, s.Setup...) }

// leadField is the one that its Location is of.
func (s Symptom) leadField() string { return cmp.Or(slices.Concat(s.testedFields(), s.Setup)...) }

// NoField stands for the field of a symptom that has none.
const NoField = "(no field)"

// A Cause is a mechanism behind several symptoms.
type Cause struct {
	ID      string `json:"id"`
	Message string `json:"message"`
	Fix     string `json:"fix"`
}

// ID depends on nothing but its arguments: not on the seed, nor on which case met it first.
// The kind is empty for what every sample meets, and the name is a symptom's or a cause's.
func ID(checkName, kind string, severity check.Severity, name string) string {
	digest := sha256.Sum256(fmt.Appendf(nil, "%s\n%s\n%s", kind, severity, name))
	return fmt.Sprintf("%s-%x", checkName, digest[:4])
}

// An Object is one thing wrong with one object. Want and Got are null for absent.
type Object struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	Path      string `json:"path"`
	Want      any    `json:"want"`
	Got       any    `json:"got"`
}

// Replay is what it takes to see a symptom again.
type Replay struct {
	Sample scenario.Ref
	// Case is the smallest that shows it. Its secrets are not masked.
	Case check.Case
	// Granted are the permissions that the operator had beyond its role.
	Granted []string
	Run     RunOptions
	// Intermittent is set if the steps do not bring it about each time, so that a pass proves nothing.
	Intermittent bool
}

// RunOptions are the seed and the pace with which a symptom was confirmed.
type RunOptions struct {
	Seed uint64 `json:"seed"`
	Deep bool   `json:"deep,omitempty"`
	// Quiet is --quiet, and Patience the silence that ended each step of the confirmation.
	Quiet    metav1.Duration `json:"quiet,omitzero"`
	Patience metav1.Duration `json:"patience,omitzero"`
}
