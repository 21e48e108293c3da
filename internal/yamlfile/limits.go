package yamlfile

import (
	"errors"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	// The largest install bundles in public use have about 10 MB.
	maxSize = 64 << 20
	// A CRD that embeds a StatefulSet is about 40 levels deep.
	maxDepth = 200
	// maxValues is for one document. The API server takes no object above 3 MB.
	maxValues = 1_000_000
	// maxIndent spares the parser a file that is mostly the indentation of its depth.
	maxIndent = 10 * maxDepth
)

// CheckLimits fails if text is too deep, or too large once its aliases are
// written out. It leaves errors of syntax to whatever reads the text next.
func CheckLimits(text []byte) error {
	var p parser
	for line, part := range parts(text) {
		if _, err := p.parse(part, line); err != nil && !errors.As(err, new(syntaxError)) {
			return err
		}
	}
	return nil
}

// checkBeforeParsing refuses a document that would cost too much even to parse.
func checkBeforeParsing(part string, firstLine int) error {
	number := firstLine
	for line := range strings.Lines(part) {
		if len(line)-len(strings.TrimLeft(line, " ")) > maxIndent {
			return tooDeep(number)
		}
		number++
	}
	if marksIn(part) > maxValues {
		return fmt.Errorf("line %d: this document has more than %d lines, commas and brackets; split it with lines \"---\"", firstLine, maxValues)
	}
	return nil
}

// marksIn estimates the number of values. Parsing would take some hundred bytes of memory for each.
func marksIn(part string) (n int) {
	for _, mark := range []string{"\n", ",", "{", "[", "- -", "? "} {
		n += strings.Count(part, mark)
	}
	return n
}

// A measure walks a document as if its aliases were written out. The limits end the walk.
type measure struct{ firstLine, values, size int }

func (m *measure) add(node *yaml.Node, depth int) error {
	line := m.firstLine + node.Line - 1
	if depth > maxDepth {
		return tooDeep(line)
	}
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	m.values, m.size = m.values+1, m.size+len(node.Value)
	if m.values > maxValues || m.size > maxSize {
		return fmt.Errorf("line %d: with its aliases written out, this is more than %d values or %d MB; use fewer aliases, or split it", line, maxValues, maxSize>>20)
	}
	for _, member := range node.Content {
		if err := m.add(member, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func tooDeep(line int) error {
	return fmt.Errorf("line %d: it is nested more than %d levels deep; flatten it", line, maxDepth)
}
