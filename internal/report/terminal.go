package report

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/finding"
	"github.com/seatrial/seatrial/internal/shell"
)

// Report prints the whole result. out is the folder that has the files.
func (p *Printer) Report(report *finding.Report, out string) {
	r := view{report}
	for _, blocked := range r.Blocked {
		p.paragraph("Blocked: ", blockedInWords(blocked))
		if entry := servicesEntry(blocked); entry != "" {
			p.printf("To answer, begin with this in seatrial.yaml:\n\n%s", Plain(entry))
		}
		p.printf("\n")
	}
	for _, note := range r.notes() {
		p.paragraph("Note: ", note)
		p.printf("\n")
	}
	for _, f := range r.Findings {
		p.Finding(f)
		p.printf("%sseatrial replay %s\n\n", p.styled(faint, "  replay  "), oneLine(shell.Path(finding.FilePath(out, f.ID))))
	}
	for _, accepted := range r.Accepted {
		p.printf("accepted %s  %s\n", p.styled(bold, accepted.ID), oneLine(accepted.Kind))
		p.paragraph("  ", inOneLine(accepted.Finding))
		p.paragraph("  reason  ", accepted.Reason)
		p.printf("\n")
	}
	p.baseline(r.Baseline)
	if len(r.Flaky) > 0 {
		p.printf("%s %s\n", p.styled(bold, "Flaky."), flakyIntro)
		for _, flaky := range r.Flaky {
			p.paragraph("  "+flaky.Check+"  ", flakyInWords(flaky))
		}
		p.printf("\n")
	}
	p.waived(r.waivedBriefly())
	p.coverage(r.Coverage)
	p.code(r.Code)
	p.checks(r.Checks)
	p.summary(r, out)
}

func (p *Printer) baseline(b finding.Comparison) {
	for _, f := range b.Known {
		p.paragraph("known "+f.ID+"  ", inOneLine(f))
	}
	for _, e := range b.Fixed {
		p.paragraph("fixed "+e.ID+"  ", e.Message+" --update-baseline takes it out of "+b.File+".")
	}
	for _, u := range b.Unseen {
		p.paragraph("not retested "+u.ID+"  ", u.Reason)
	}
	if len(b.Known)+len(b.Fixed)+len(b.Unseen) > 0 {
		p.printf("\n")
	}
}

func (p *Printer) waived(groups [][]finding.Waived) {
	if len(groups) == 0 {
		return
	}
	p.printf("%s These are no findings. %s has all the evidence, and seatrial explain the rules.\n", p.styled(bold, "Waived."), htmlName)
	for _, group := range groups {
		p.paragraph(fmt.Sprintf("  %s (%d)  ", oneLine(group[0].Waiver), len(group)), waivedInWords(group))
	}
	p.printf("\n")
}

func (p *Printer) severity(s check.Severity) string {
	if s == check.Error {
		return p.styled(red, string(s))
	}
	return p.styled(yellow, string(s))
}

// Finding prints one finding.
func (p *Printer) Finding(f finding.Finding) {
	p.printf("%s %s  %s\n", p.severity(f.Severity), p.styled(bold, f.ID), oneLine(f.Kind))
	p.paragraph("  ", f.Message)
	if len(f.Fields) > 0 {
		p.paragraph("  field   ", strings.Join(f.Fields, ", "))
	}
	if len(f.NewFields) > 0 {
		p.paragraph("  new     ", strings.Join(f.NewFields, ", ")+", which the baseline does not list for it.")
	}
	if f.Location.File != "" {
		p.printf("%s%s\n", p.styled(faint, "  source  "), oneLine(f.Location.String()))
	}
	if len(f.AlsoBreaks) > 0 {
		p.paragraph("  also    ", "The same cause trips "+strings.Join(f.AlsoBreaks, " and ")+".")
	}
	p.symptoms(f)
	p.evidence(f.Symptom)
	advice, command, _ := strings.Cut(f.Fix, "\n")
	p.paragraph("  fix     ", advice)
	for line := range strings.Lines(command) { // to be copied, so not wrapped
		p.printf("            %s\n", oneLine(strings.TrimSuffix(line, "\n")))
	}
}

// symptoms lists those of a finding that has several.
func (p *Printer) symptoms(f finding.Finding) {
	if len(f.Symptoms) < 2 {
		return
	}
	for _, s := range f.Symptoms {
		p.paragraph("  symptom ", s.ID+" "+shorten(headline(s), 240))
	}
	if f.HasSharedCause() {
		p.paragraph("  cause   ", f.Cause.ID+", which stands for all of its symptoms under accept. The steps below show the first.")
	}
}

func (p *Printer) evidence(s finding.Symptom) {
	for i, step := range s.Steps {
		p.paragraph(fmt.Sprintf("  step %d  ", i+1), step)
	}
	for _, point := range s.Code {
		p.printf("%s%s\n", p.styled(faint, "  code    "), oneLine(pointInWords(point)))
	}
	const most = 6
	for _, o := range s.Objects[:min(most, len(s.Objects))] {
		p.printf("%s%s\n", p.styled(faint, "  object  "), oneLine(strings.TrimSpace(o.Kind+" "+o.Name+"  "+o.Path)))
		p.printf("            want %s\n            got  %s\n", value(o.Want), value(o.Got))
	}
	if len(s.Objects) > most {
		p.printf("          and %d more, in report.json\n", len(s.Objects)-most)
	}
	if len(s.AlsoOn) > 0 {
		p.paragraph("  also on ", firstFew(s.AlsoOn, most))
	}
	quote := func(label, text string) { p.printf("%s%s\n", p.styled(faint, label), shorten(oneLine(text), 300)) }
	const mostStatuses = 3
	for _, text := range s.Status[:min(mostStatuses, len(s.Status))] {
		quote("  status  ", text)
	}
	for _, line := range s.Log {
		quote("  log     ", line)
	}
	if s.LastError != "" && !slices.ContainsFunc(s.Log, func(line string) bool { return strings.Contains(line, s.LastError) }) {
		quote("  log     ", "last error: "+s.LastError)
	}
}

var reaches = []struct {
	reach finding.Reach
	label string
}{
	{finding.Effect, "had an effect"}, {finding.NoEffect, "had no effect"}, {finding.Refused, "refused"},
	{finding.Inconclusive, "inconclusive"}, {finding.Untried, "never tried"},
}

func (p *Printer) coverage(coverage []finding.Coverage) {
	for _, ofKind := range groupBy(coverage, func(c finding.Coverage) string { return c.Kind }) {
		p.printf("%s\n", p.styled(bold, "Coverage of "+oneLine(ofKind[0].Kind)))
		for _, r := range reaches {
			byReason, total := map[string][]string{}, 0
			for _, c := range ofKind {
				if c.Outcome == r.reach {
					byReason[c.Reason], total = append(byReason[c.Reason], c.Field), total+1
				}
			}
			if total > 0 {
				p.printf("  %s: %s\n", r.label, count(total, "field"))
				p.fieldsByReason(byReason)
			}
		}
		p.printf("\n")
	}
}

func (p *Printer) fieldsByReason(byReason map[string][]string) {
	const mostReasons, mostFields = 12, 40
	reasons := slices.SortedFunc(maps.Keys(byReason), func(a, b string) int { return strings.Compare(byReason[a][0], byReason[b][0]) })
	for _, reason := range reasons[:min(mostReasons, len(reasons))] {
		text := firstFew(byReason[reason], mostFields)
		if reason != "" {
			text += ": " + shorten(reason, 240)
		}
		p.paragraph("    - ", text)
	}
	if len(reasons) > mostReasons {
		p.printf("    - and more, in report.json\n")
	}
}

func (p *Printer) checks(checks []finding.Check) {
	p.printf("%s\n", p.styled(bold, "Checks"))
	for _, c := range checks {
		p.paragraph(fmt.Sprintf("  %-9s ", oneLine(c.Name)), extent(c))
	}
	p.printf("\n")
}

func (p *Printer) summary(r view, out string) {
	colour := green
	switch {
	case r.Count(check.Error) > 0 || !r.Conclusive():
		colour = red
	case len(r.Findings) > 0 || r.Summary.Stopped != "" || r.Shortfall() != nil:
		colour = yellow
	}
	p.printf("The whole report is in %s, and for a browser in %s.\n", oneLine(filepath.Join(out, jsonName)), htmlName)
	for _, caveat := range r.caveats() {
		p.printf("%s\n", oneLine(caveat))
	}
	p.printf("%s. %s Coverage: %s.\n", p.styled(colour, r.verdict()), r.figures(), r.CoverageInWords())
}
