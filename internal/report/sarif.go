package report

import (
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/checks"
	"github.com/seatrial/seatrial/internal/finding"
)

type sarifLog struct {
	Schema  string     `json:"$schema"`
	Version string     `json:"version"`
	Runs    []sarifRun `json:"runs"`
}

type sarifRun struct {
	Tool struct {
		Driver struct {
			Name  string      `json:"name"`
			Rules []sarifRule `json:"rules"`
		} `json:"driver"`
	} `json:"tool"`
	Invocations []sarifInvocation `json:"invocations"`
	Results     []sarifResult     `json:"results"`
}

type sarifText struct {
	Text string `json:"text"`
}

type sarifRule struct {
	ID      string    `json:"id"`
	Promise sarifText `json:"shortDescription"`
	// GitHub requires this one too.
	Full sarifText `json:"fullDescription"`
	Help sarifText `json:"help"`
}

type sarifInvocation struct {
	Successful    bool                `json:"executionSuccessful"`
	Notifications []sarifNotification `json:"toolExecutionNotifications,omitempty"`
}

type sarifNotification struct {
	Level   check.Severity `json:"level"`
	Message sarifText      `json:"message"`
}

type sarifResult struct {
	Rule         string             `json:"ruleId"`
	Level        check.Severity     `json:"level"`
	Message      sarifText          `json:"message"`
	Locations    []sarifLocation    `json:"locations"`
	Fingerprints map[string]string  `json:"partialFingerprints"`
	Suppressions []sarifSuppression `json:"suppressions"`
}

type sarifLocation struct {
	Physical struct {
		Artifact struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region struct {
			Line int `json:"startLine"`
		} `json:"region"`
	} `json:"physicalLocation"`
}

type sarifSuppression struct {
	Kind          string `json:"kind"`
	Justification string `json:"justification"`
}

// In a SARIF message, square brackets make a link and curly ones a placeholder.
var sarifEscapes = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, "{", "{{", "}", "}}")

func (r view) sarif() ([]byte, error) {
	run := sarifRun{Invocations: []sarifInvocation{{Successful: true}}, Results: []sarifResult{}}
	for _, f := range r.listed() {
		run.Results = append(run.Results, sarifResultOf(f))
	}
	if err := r.Shortfall(); err != nil {
		run.Invocations[0] = sarifInvocation{Notifications: []sarifNotification{{check.Error, sarifText{err.Error()}}}}
	}
	run.Tool.Driver.Name, run.Tool.Driver.Rules = "seatrial", []sarifRule{}
	for _, c := range checks.All() {
		if slices.ContainsFunc(r.Checks, func(ran finding.Check) bool { return ran.Name == c.Name }) {
			run.Tool.Driver.Rules = append(run.Tool.Driver.Rules, sarifRule{c.Name, sarifText{c.Promise}, sarifText{c.Promise}, sarifText{c.Doc}})
		}
	}
	return indented(sarifLog{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []sarifRun{run}})
}

func sarifResultOf(s listed) sarifResult {
	place := s.Location
	if len(s.Code) > 0 {
		place = s.Code[0].Location
	}
	file := place.File
	if file == "" { // code scanning turns down the whole log for one result without a place
		file = finding.FilePath("", s.ID)
	}
	uri := url.URL{Path: filepath.ToSlash(file)}
	if filepath.IsAbs(file) {
		uri.Scheme = "file"
	}
	var location sarifLocation
	location.Physical.Artifact.URI, location.Physical.Region.Line = uri.String(), max(1, place.Line)
	result := sarifResult{
		Rule: s.Check, Level: s.Severity, Locations: []sarifLocation{location},
		// GitHub reads only the second. Its own is a hash of the line, which the findings of one field share.
		Fingerprints: map[string]string{"seatrialId/v1": s.ID, "primaryLocationLineHash": s.ID},
		Suppressions: []sarifSuppression{}, // the standard wants the list in every result, or in none
		Message:      sarifText{sarifEscapes.Replace(oneLine(headline(s.Symptom)) + "\n\n" + inFull(s.Finding))},
	}
	if s.Excuse != "" {
		result.Suppressions = []sarifSuppression{{"external", oneLine(s.Excuse)}}
	}
	return result
}
