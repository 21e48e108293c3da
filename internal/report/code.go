package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/seatrial/seatrial/internal/finding"
)

func pointInWords(point finding.CodePoint) string {
	return fmt.Sprintf("%s, in %s, ran for the create and not for the edit", point.Location, cmp.Or(point.Function, "a function literal"))
}

func neverCalled(files []finding.CodeFile) (names []string) {
	for _, file := range files {
		for _, f := range file.NeverCalled {
			names = append(names, f.Name)
		}
	}
	return names
}

func codeInWords(files []finding.CodeFile) string {
	return fmt.Sprintf("%s ran. Never called: %s.", finding.LinesInWords(files...), count(len(neverCalled(files)), "function"))
}

func (p *Printer) code(files []finding.CodeFile) {
	const most = 12
	if len(files) == 0 {
		return
	}
	p.printf("%s\n", p.styled(bold, "The operator's code"))
	p.paragraph("  ", codeInWords(files))
	if names := neverCalled(files); len(names) > 0 {
		p.paragraph("    - ", firstFew(names, most))
	}
	p.printf("\n")
}

// A stretch is numbered lines of a file that all ran, were all missed, or have no statement.
type stretch struct{ Class, Text string }

func listing(file finding.CodeFile) (stretches []stretch) {
	for i, line := range file.Source {
		var class string
		if file.Reached.Contains(i + 1) {
			class = "ran"
		} else if file.Missed.Contains(i + 1) {
			class = "missed"
		}
		if i == 0 || stretches[len(stretches)-1].Class != class {
			stretches = append(stretches, stretch{Class: class})
		}
		stretches[len(stretches)-1].Text += fmt.Sprintf("%5d   %s\n", i+1, strings.TrimSuffix(line, "\r"))
	}
	return stretches
}
