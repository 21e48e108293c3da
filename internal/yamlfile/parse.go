package yamlfile

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A parser reads the documents of one file.
type parser struct {
	// size is that of the documents so far, with their aliases written out.
	size int
}

// parse returns the tree of one document, which is within the limits. That of an empty one is the zero node.
func (p *parser) parse(part string, firstLine int) (*yaml.Node, error) {
	if err := checkBeforeParsing(part, firstLine); err != nil {
		return nil, err
	}
	var top, rest yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(part))
	if err := decoder.Decode(&top); errors.Is(err, io.EOF) {
		return &top, nil
	} else if err != nil {
		return nil, explain(err, part, firstLine)
	}
	m := measure{firstLine: firstLine, size: p.size}
	if err := m.add(&top, 0); err != nil {
		return nil, err
	}
	p.size = m.size
	if err := decoder.Decode(&rest); !errors.Is(err, io.EOF) {
		return nil, syntaxError{firstLine + top.Line - 1, "more follows the end of this document", `indent its keys alike, and put a line "---" between objects`}
	}
	return top.Content[0], nil
}

// A syntaxError never quotes a value, since an unquoted password is a likely cause of it.
type syntaxError struct {
	line         int
	problem, fix string
}

func (e syntaxError) Error() string { return fmt.Sprintf("line %d: %s; %s", e.line, e.problem, e.fix) }

// The parser's errors are plain text. They name no line if it is the first.
var (
	parserError   = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)
	unknownAnchor = regexp.MustCompile(`^unknown anchor '(.*)' referenced`)
)

// explain gives an error of the parser its line in the file, and a fix.
func explain(err error, part string, firstLine int) error {
	match := parserError.FindStringSubmatch(err.Error())
	inPart, _ := strconv.Atoi(match[1])
	line, problem := firstLine+max(inPart-1, 0), match[2]
	switch anchor := unknownAnchor.FindStringSubmatch(problem); {
	case anchor != nil:
		before, _, _ := strings.Cut(part, "*"+anchor[1])
		return syntaxError{firstLine + strings.Count(before, "\n"), "unknown anchor", "define it, or quote a value that begins with *"}
	case strings.Contains(problem, "exceeded max depth"):
		return tooDeep(line)
	case strings.Contains(problem, "cannot start any token"):
		return syntaxError{line, problem, "indent with spaces, not tabs, remove Markdown's ``` lines, and quote a value that begins with @, % or `"}
	default: // the line may be where the enclosing block begins
		return syntaxError{line, problem, "check the indentation, quotes and brackets from there on, and remove any no-break spaces or // comments"}
	}
}
