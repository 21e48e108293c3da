package report

import (
	"encoding/xml"
	"slices"

	"github.com/seatrial/seatrial/internal/finding"
)

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Seconds float64      `xml:"time,attr"`
	Suites  []junitSuite `xml:"testsuite"`
}

type junitCounts struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
	Skipped  int    `xml:"skipped,attr"`
}

type junitSuite struct {
	junitCounts
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	File    string        `xml:"file,attr,omitempty"`
	Line    int           `xml:"line,attr,omitempty"`
	Failure *junitOutcome `xml:"failure"`
	Error   *junitOutcome `xml:"error"`
	Skipped *junitOutcome `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitOutcome struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// junit has a suite for each check. It holds a failure or an error just when the exit status is not 0.
func (r view) junit() ([]byte, error) {
	all := junitSuites{junitCounts: junitCounts{Name: "seatrial"}, Seconds: r.Summary.WallSeconds}
	add := func(suite string, c junitCase) {
		suite = oneLine(suite)
		i := slices.IndexFunc(all.Suites, func(s junitSuite) bool { return s.Name == suite })
		if i < 0 {
			i, all.Suites = len(all.Suites), append(all.Suites, junitSuite{junitCounts: junitCounts{Name: suite}})
		}
		c.Class = "seatrial." + suite
		all.Suites[i].Cases = append(all.Suites[i].Cases, c)
		all.Suites[i].count(c)
		all.count(c)
	}
	for _, c := range r.Checks {
		// A check with a finding has not passed, even where the finding fails nothing.
		if slices.ContainsFunc(r.AllFindings(), func(f finding.Finding) bool { return f.Check == c.Name || slices.Contains(f.AlsoBreaks, c.Name) }) {
			continue
		}
		if !r.Tested(c) {
			add(c.Name, junitCase{Name: oneLine(c.Name), Skipped: &junitOutcome{Message: oneLine(extent(c))}})
		} else {
			add(c.Name, junitCase{Name: oneLine(c.Name), Output: oneLine(extent(c))})
		}
	}
	for _, s := range r.listed() {
		c := junitCase{Name: oneLine(s.ID), File: oneLine(s.Location.File), Line: s.Location.Line}
		if s.Excuse == "" && r.Gate.Fails(s.Finding) {
			c.Failure = &junitOutcome{oneLine(headline(s.Symptom)), inFull(s.Finding)}
		} else if s.Excuse == "" {
			c.Skipped = &junitOutcome{"below --fail-on", inFull(s.Finding)}
		} else {
			c.Skipped = &junitOutcome{oneLine(s.Excuse), inFull(s.Finding)}
		}
		add(s.Check, c)
		for _, other := range s.AlsoBreaks {
			add(other, junitCase{Name: c.Name, Skipped: &junitOutcome{Message: oneLine("reported under " + s.Check)}})
		}
	}
	if err := r.Shortfall(); err != nil {
		add("run", junitCase{Name: "tested enough", Error: &junitOutcome{Message: oneLine(err.Error())}})
	}
	encoded, err := xml.MarshalIndent(all, "", "  ")
	return slices.Concat([]byte(xml.Header), encoded, []byte("\n")), err
}

func (n *junitCounts) count(c junitCase) {
	n.Tests++
	switch {
	case c.Failure != nil:
		n.Failures++
	case c.Error != nil:
		n.Errors++
	case c.Skipped != nil:
		n.Skipped++
	}
}
