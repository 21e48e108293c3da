package secret

import (
	"encoding/json"
	"regexp"
	"strings"
	"unicode"
)

// isFile reports whether package compare would look for keys and values in a text. It takes a PEM block for one value,
// which that still is with its frame kept and its lines replaced.
func isFile(text string) bool {
	isJSON := (strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[")) && json.Valid([]byte(text))
	return isJSON || strings.Contains(text, "\n") && isText(text)
}

// leavesOf finds the values in JSON, YAML, properties and similar files. It reads each line by itself, and uses no
// parser, because a line must come out the same in a file, in a log and in a truncated copy.
func (p *Pseudonyms) leavesOf(file string) []edit {
	r := leafReader{text: file, public: &p.public}
	r.file(0, len(file))
	return r.leaves
}

// A leafReader's methods each read a range of its text.
type leafReader struct {
	text   string
	public *index
	leaves []edit
}

var (
	linePrefix = regexp.MustCompile(`^(?:(?:-\s+)+|export\s+)`)
	// A key of YAML, and one of properties, INI or a file such as redis.conf.
	yamlKey    = regexp.MustCompile(`^(?:[^\s"'=#{\[]+|[\w./ -]+|'[^']*'):(?:\s+|$)`)
	settingKey = regexp.MustCompile(`^[\w./-]+(?:\s*=\s*|\s+)`)
	// The start of a block scalar, an anchor or an alias.
	yamlIndicator = regexp.MustCompile(`^(?:[|>][\d+-]{0,2}|[&*][\w-]+)$`)
	paddedBase64  = regexp.MustCompile(`^(?:[A-Za-z0-9+/]{4})*[A-Za-z0-9+/]{2}[A-Za-z0-9+/=]=$`)
	emptySetting  = regexp.MustCompile(`^([a-z]{4,}|[A-Z]{4,})=$`)
	flagName      = regexp.MustCompile(`^--?[\w.-]+=`)
	// How Go prints a large float. The check value looks for it, as a sign that an integer was altered.
	largeFloat = regexp.MustCompile(`^\d(\.\d+)?e\+\d+$`)
)

func (r *leafReader) file(start, end int) {
	for line := range strings.Lines(r.text[start:end]) {
		r.line(r.trim(start, start+len(line)))
		start += len(line)
	}
}

func (r *leafReader) trim(start, end int) (int, int) {
	rest := strings.TrimLeftFunc(r.text[start:end], unicode.IsSpace)
	start = end - len(rest)
	return start, start + len(strings.TrimRightFunc(rest, unicode.IsSpace))
}

func (r *leafReader) line(start, end int) {
	line := r.text[start:end]
	if heading.MatchString(line) && !strings.ContainsFunc(line, func(c rune) bool { return c > unicode.MaxASCII }) {
		return
	}
	prefix := linePrefix.FindString(line)
	start, line = start+len(prefix), line[len(prefix):]
	key := yamlKey.FindString(line)
	if key != "" && yamlIndicator.MatchString(line[len(key):]) {
		return
	}
	if key == "" && !endsBase64(line) {
		// The item in "- two words" has no key.
		if key = settingKey.FindString(line); strings.HasPrefix(prefix, "-") && !strings.Contains(key, "=") {
			key = ""
		}
	}
	if start += len(key); start < end && strings.IndexByte(`{["']}`, r.text[start]) >= 0 {
		r.flow(start, end)
		return
	}
	if comment := strings.Index(" "+r.text[start:end], " #"); comment >= 0 {
		defer r.value(start+comment+1, end)
		end = start + comment
	}
	// What ends a statement, or a string that began on an earlier line, is structure.
	r.value(start, start+len(strings.TrimRight(strings.TrimSuffix(r.text[start:end], " {"), `,;"'\ `)))
}

// endsBase64 tells the last line of a PEM block from a setting with no value, such as "timeout=".
func endsBase64(line string) bool {
	return paddedBase64.MatchString(line) && !emptySetting.MatchString(line)
}

// flow reads JSON or YAML's flow style. Brackets and quotes need not be closed.
func (r *leafReader) flow(start, end int) {
	for at := start; at < end; {
		var next int
		from, to := at, at
		switch c := r.text[at]; {
		case strings.IndexByte("[]{},:;# \t", c) >= 0:
			at++
			continue
		case c == '"' || c == '\'':
			from, to = at+1, closingQuote(r.text[:end], at)
			next = min(to+1, end)
		default:
			for to < end && strings.IndexByte("[]{},", r.text[to]) < 0 && !strings.HasPrefix(r.text[to:end], ": ") {
				to++
			}
			next = to
		}
		if isKey := strings.HasPrefix(strings.TrimLeft(r.text[next:end], " "), ":"); !isKey && r.text[at] == '"' {
			r.quoted(from, to)
		} else if !isKey {
			r.value(from, to)
		}
		at = next
	}
}

// closingQuote returns the offset of the quote that closes the one at open, or else len(text).
func closingQuote(text string, open int) int {
	quote := text[open]
	for at := open + 1; at < len(text); at++ {
		if quote == '"' && text[at] == '\\' || quote == '\'' && strings.HasPrefix(text[at:], "''") {
			at++
		} else if text[at] == quote {
			return at
		}
	}
	return len(text)
}

func (r *leafReader) quoted(start, end int) {
	plain, origin := escaping{'\\', readBackslash}.undo(r.text[start:end])
	if origin == nil {
		r.value(start, end)
		return
	}
	inner := leafReader{text: plain, public: r.public}
	inner.value(0, len(plain))
	for _, leaf := range inner.leaves {
		leaf.start, leaf.end = start+origin[leaf.start], start+origin[leaf.end]
		r.leaves = append(r.leaves, leaf)
	}
}

func (r *leafReader) value(start, end int) {
	start, end = r.trim(start, end)
	if flag := flagName.FindString(r.text[start:end]); flag != "" {
		start += len(flag)
	}
	switch value := r.text[start:end]; {
	case value == "" || isSwitch(value) || r.public.has(value) || largeFloat.MatchString(value):
	case strings.Contains(value, "\n") && isFile(value):
		r.file(start, end)
	case isFile(value):
		r.flow(start, end)
	default:
		r.leaves = append(r.leaves, replacing(r.text, start, end))
	}
}
