package report

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/term"
)

// A Printer writes for people.
type Printer struct {
	out      io.Writer
	terminal bool
	colour   bool
	width    int
}

// NewPrinter uses colour on a terminal, unless NO_COLOR is set.
func NewPrinter(out io.Writer) *Printer {
	p := &Printer{out: out, width: 100}
	if file, ok := out.(*os.File); ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		p.terminal, p.colour = true, os.Getenv("NO_COLOR") == ""
		if width, _, err := term.GetSize(int(file.Fd())); err == nil && width >= 40 {
			p.width = min(width, 120)
		}
	}
	return p
}

type style string

const (
	bold   style = "1"
	faint  style = "2"
	red    style = "1;31"
	green  style = "1;32"
	yellow style = "1;33"
)

func (p *Printer) styled(s style, text string) string {
	if !p.colour {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[0m"
}

// A report that cannot be printed is still in report.json.
func (p *Printer) printf(format string, args ...any) { _, _ = fmt.Fprintf(p.out, format, args...) }

// paragraph wraps text beside a label.
func (p *Printer) paragraph(label, text string) {
	indent := strings.Repeat(" ", len(label))
	line, length := p.styled(faint, label), len(label)
	for _, word := range strings.Fields(Plain(text)) {
		if length > len(label) && length+len(word) >= p.width {
			p.printf("%s\n", strings.TrimRight(line, " "))
			line, length = indent, len(indent)
		}
		line, length = line+word+" ", length+len(word)+1
	}
	p.printf("%s\n", strings.TrimRight(line, " "))
}

// Plain spells out control characters, so that a value or a log cannot steer the terminal.
func Plain(text string) string {
	var plain strings.Builder
	for _, r := range text {
		if r == '\n' || r == '\t' || unicode.IsGraphic(r) {
			plain.WriteRune(r)
		} else {
			plain.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return plain.String()
}

// oneLine also keeps a text from forging lines of the report.
func oneLine(text string) string { return strings.ReplaceAll(Plain(text), "\n", `\n`) }

func shorten(text string, most int) string {
	if runes := []rune(text); len(runes) > most {
		return string(runes[:most-1]) + "…"
	}
	return text
}

var remark = regexp.MustCompile(`^\([a-z ]+\)$`)

func value(v any) string {
	text, isText := v.(string)
	switch {
	case v == nil:
		return "(absent)"
	case isText && remark.MatchString(text):
		return text
	case isText:
		return strconv.Quote(shorten(text, 160))
	}
	encoded, _ := json.Marshal(v)
	return Plain(string(encoded))
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}
