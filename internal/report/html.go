package report

import (
	"bytes"
	_ "embed"
	"fmt"
	"html/template"
	"net/http"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/finding"
	"github.com/seatrial/seatrial/internal/shell"
	"github.com/seatrial/seatrial/internal/waiver"
)

var (
	//go:embed page.html
	pageSource string
	//go:embed page.css
	pageStyle string
)

// A page is what the template needs beside the report.
type page struct {
	*finding.Report
	Style                          template.CSS
	Mood, Verdict, Figures, Extent string
	CodeExtent                     string
	Caveats                        []string
	Listed                         []listed
	AllNotes                       []string
	FlakyIntro                     string
	ByWaiver                       [][]finding.Waived
	ByCheck                        [][]finding.CaseResult
	Schemas                        []*branch
	Legend                         []share
}

// html is one file with no script, which loads nothing. out is the folder that has the finding files.
func (r view) html(out string) ([]byte, error) {
	// The template escapes markup. Control characters, such as those that turn text around, are left to plain.
	layout, err := template.New(htmlName).Funcs(template.FuncMap{
		"plain": Plain, "sideBySide": sideBySide, "extent": extent, "blocked": blockedInWords, "flaky": flakyInWords, "tone": tone,
		"verdicts": verdictsInWords, "waiverDoc": waiverDoc, "point": pointInWords, "lines": finding.LinesInWords, "listing": listing,
		"requests": func(s finding.TimedStep) string { return count(len(s.Requests)+s.Omitted, "request") },
		"replay":   func(id string) string { return "seatrial replay " + oneLine(shell.Path(finding.FilePath(out, id))) },
		"percent": func(part, whole int64) string {
			return fmt.Sprintf("%.1f", min(100, 100*float64(part)/float64(max(1, whole))))
		},
	}).Parse(pageSource)
	if err != nil {
		return nil, err
	}
	p := page{
		Report: r.Report, Style: template.CSS(pageStyle), Mood: "good", Verdict: r.verdict(), Figures: r.figures(), Extent: r.CoverageInWords(),
		CodeExtent: codeInWords(r.Code), Caveats: r.caveats(), Listed: r.listed(), Schemas: r.schemas(), Legend: sharesOf(r.Coverage),
		AllNotes: r.notes(), FlakyIntro: flakyIntro, ByWaiver: r.byWaiver(), ByCheck: groupBy(r.Cases, func(c finding.CaseResult) string { return c.Check }),
	}
	if err := r.Shortfall(); err != nil {
		p.Mood, p.Caveats = "bad", append(p.Caveats, "Tested too little: "+err.Error()+".")
	} else if r.Count(check.Error) > 0 {
		p.Mood = "bad"
	} else if len(r.Findings) > 0 || r.Summary.Stopped != "" {
		p.Mood = "doubtful"
	}
	var rendered bytes.Buffer
	err = layout.Execute(&rendered, p)
	return rendered.Bytes(), err
}

// verdictsInWords is like "1 failed, 12 passed".
func verdictsInWords(cases []finding.CaseResult) string {
	var parts []string
	for _, group := range groupBy(cases, func(c finding.CaseResult) string { return c.Verdict }) {
		parts = append(parts, fmt.Sprint(len(group), " ", group[0].Verdict))
	}
	return strings.Join(parts, ", ")
}

func waiverDoc(name string) string {
	for _, w := range waiver.All {
		if w.Name == name {
			return w.Doc
		}
	}
	return ""
}

func tone(r finding.Request) string {
	switch {
	case r.Code == http.StatusNotFound && r.Verb == "get": // that is an answer
		return "idle"
	case r.Code >= http.StatusBadRequest:
		return "failed"
	case r.Changed:
		return "changed"
	}
	return "idle"
}

// A branch is a kind, a field, or an object that only groups fields.
type branch struct {
	Name string
	// Own is zero for what is no field.
	Own      finding.Coverage
	Findings []string
	Children []*branch
	// below has the coverage of the branch and of all under it.
	below []finding.Coverage
}

// A share is how many fields had one outcome.
type share struct {
	Outcome finding.Reach
	Label   string
	Fields  int
}

func (r view) schemas() []*branch {
	root, findings := &branch{}, r.AllFindings()
	for _, c := range r.Coverage {
		b := root
		for _, name := range append([]string{c.Kind}, strings.Split(strings.ReplaceAll(c.Field, "[].", "."), ".")...) {
			b = b.child(name)
			b.below = append(b.below, c)
		}
		b.Own = c
		for _, f := range findings {
			if f.Kind == c.Kind && slices.Contains(f.Fields, c.Field) {
				b.Findings = append(b.Findings, f.ID)
			}
		}
	}
	return root.Children
}

func (b *branch) child(name string) *branch {
	i := slices.IndexFunc(b.Children, func(child *branch) bool { return child.Name == name })
	if i < 0 {
		i, b.Children = len(b.Children), append(b.Children, &branch{Name: name})
	}
	return b.Children[i]
}

// Shares sums up a branch, so that it tells something while it is folded.
func (b *branch) Shares() []share { return sharesOf(b.below) }

// Open is false for a branch in which nothing was tried.
func (b *branch) Open() bool {
	return slices.ContainsFunc(b.below, func(c finding.Coverage) bool { return c.Outcome != finding.Untried })
}

func sharesOf(coverage []finding.Coverage) (shares []share) {
	for _, r := range reaches {
		s := share{Outcome: r.reach, Label: r.label}
		for _, c := range coverage {
			if c.Outcome == r.reach {
				s.Fields++
			}
		}
		if s.Fields > 0 {
			shares = append(shares, s)
		}
	}
	return shares
}
