package report

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
)

// GitHub takes a comment of up to 65,536 characters.
const markdownRoom = 60_000

// markdown is a summary for a pull request: what is new in full, and the rest in a line each.
func (r view) markdown() []byte {
	var page bytes.Buffer
	omitted := 0
	add := func(format string, args ...any) {
		if block := fmt.Sprintf(format, args...); page.Len()+len(block) <= markdownRoom {
			page.WriteString(block)
		} else {
			omitted++
		}
	}
	add("## seatrial: %s\n\n%s Coverage: %s.\n\n", r.verdict(), r.figures(), r.CoverageInWords())
	if err := r.Shortfall(); err != nil {
		add("**Tested too little:** %s.\n\n", prose(err.Error()))
	}
	for _, caveat := range r.caveats() {
		add("%s\n\n", prose(caveat))
	}
	add("| Check | Tested |\n|---|---|\n")
	cell := func(text string) string { return strings.ReplaceAll(prose(text), "|", `\|`) }
	for _, c := range r.Checks {
		add("| %s | %s |\n", cell(c.Name), cell(extent(c)))
	}
	add("\n")
	for _, f := range r.Findings {
		full := inFull(f)
		fence := "``" + backticksAround(full)
		add("**%s** %s %s\n\n<details><summary>Steps, objects and fix</summary>\n\n%stext\n%s%s\n\n</details>\n\n",
			prose(string(f.Severity)), code(f.ID), prose(headline(f.Symptom)), fence, full, fence)
	}
	for _, e := range r.Baseline.Fixed {
		add("- **Fixed** %s %s\n", code(e.ID), prose(e.Message))
	}
	for _, f := range r.Baseline.Known {
		add("- Known %s %s\n", code(f.ID), prose(inOneLine(f)))
	}
	for _, u := range r.Baseline.Unseen {
		add("- Not retested %s: %s\n", code(u.ID), prose(u.Reason))
	}
	for _, a := range r.Accepted {
		add("- Accepted %s: %s\n", code(a.ID), prose(a.Reason))
	}
	for _, f := range r.Flaky {
		add("- Flaky, and no finding: %s\n", prose(f.Check+", "+flakyInWords(f)))
	}
	for _, b := range r.Blocked {
		add("- Blocked: %s\n", prose(blockedInWords(b)))
	}
	for _, group := range r.waivedBriefly() {
		add("- Waived as %s (%d). %s\n", code(group[0].Waiver), len(group), prose(waivedInWords(group)))
	}
	for _, note := range r.notes() {
		add("- Note: %s\n", prose(note))
	}
	if omitted > 0 {
		fmt.Fprintf(&page, "\nAnd %d more, in %s.\n", omitted, htmlName)
	}
	return page.Bytes()
}

var (
	plainWord = regexp.MustCompile(`^[\pL\pN,.'"/()%;?-]+:?$`)
	backticks = regexp.MustCompile("`+")
)

// prose puts each word that could be markup in a code span. Backslashes would
// not do: GitHub still makes mentions, issue links and emoji of what they escape.
func prose(text string) string {
	words := strings.Fields(oneLine(text))
	for i, word := range words {
		if !plainWord.MatchString(word) || strings.Contains(strings.ToLower(word), "www.") {
			words[i] = code(word)
		}
	}
	return strings.Join(words, " ")
}

func code(text string) string {
	text = oneLine(text)
	ticks := backticksAround(text)
	if len(ticks) > 1 {
		text = " " + text + " "
	}
	return ticks + text + ticks
}

// backticksAround is a run of backticks that is longer than any in text.
func backticksAround(text string) string {
	longest := 0
	for _, run := range backticks.FindAllString(text, -1) {
		longest = max(longest, len(run))
	}
	return strings.Repeat("`", longest+1)
}
