package yamlfile

import (
	"encoding/json"
	"iter"
	"regexp"
	"strings"
)

// A Document is one YAML document, as JSON.
type Document struct {
	Line int
	JSON []byte
}

// Split returns the documents of a text, but for empty ones.
func Split(text []byte) ([]Document, error) { return split(parts(text), false) }

// A Section is a piece of a file, with the line at which it begins.
type Section struct {
	Line int
	Text string
}

// SplitLeniently is [Split] for a file of a chart. As in Helm, the last of a doubled key wins.
func SplitLeniently(sections ...Section) ([]Document, error) {
	return split(func(yield func(int, string) bool) {
		for _, section := range sections {
			for line, part := range parts([]byte(section.Text)) {
				if !yield(section.Line+line-1, part) {
					return
				}
			}
		}
	}, true)
}

func split(parts iter.Seq2[int, string], lastKeyWins bool) (documents []Document, err error) {
	var p parser
	for line, part := range parts {
		top, err := p.parse(part, line)
		if err != nil {
			return nil, err
		}
		value, err := converter{firstLine: line, lastKeyWins: lastKeyWins}.value(top)
		if err != nil {
			return nil, err
		}
		if value == nil {
			continue
		}
		encoded, err := json.Marshal(value)
		if err != nil {
			return nil, err
		}
		blankLines := len(part) - len(strings.TrimLeft(part, "\n"))
		documents = append(documents, Document{line + blankLines, encoded})
	}
	return documents, nil
}

// parts yields the text between separators, with the line at which it begins.
// Like kubectl, it cuts before parsing, so that each document is held to the limits alone.
func parts(text []byte) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		all := strings.ReplaceAll(strings.ReplaceAll(string(text), "\r\n", "\n"), "\r", "\n")
		start, first, offset, number := 0, 1, 0, 1
		for line := range strings.Lines(all) {
			if rest, found := cutSeparator(line); found {
				if !yield(first, asYAML(all[start:offset])) {
					return
				}
				start, first = offset+len(line)-len(rest), number
			}
			offset, number = offset+len(line), number+1
		}
		yield(first, asYAML(all[start:]))
	}
}

var jsonEscape = regexp.MustCompile(`(?i)\\ud[89ab]..\\ud[c-f]..|\\.`)

// asYAML rewrites the escapes that JSON has and the YAML parser lacks: that of a slash, and surrogate pairs.
func asYAML(part string) string {
	if !strings.Contains(part, `\`) || !json.Valid([]byte(part)) {
		return part
	}
	return jsonEscape.ReplaceAllStringFunc(part, func(escape string) string {
		if len(escape) > 2 || escape == `\/` {
			_ = json.Unmarshal([]byte(`"`+escape+`"`), &escape) // it is a part of valid JSON
		}
		return escape
	})
}

func cutSeparator(line string) (rest string, found bool) {
	line = strings.TrimPrefix(line, "\uFEFF") // it stands in the middle of files that were joined with cat
	switch {
	case !strings.HasPrefix(line, "---") && !strings.HasPrefix(line, "..."):
		return "", false
	case len(line) == 3 || line[3] == '\n':
		return line[3:], true
	default:
		return line[4:], line[3] == ' ' || line[3] == '\t'
	}
}
