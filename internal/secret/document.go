package secret

import (
	"encoding/json"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"
)

// JSON replaces the secrets in every string and key of a document, and all values in the data of any Secret in it. A body
// or a patch with no kind is a Secret if the ref or the target beside it is one. All other bytes stay as they are.
func (p *Pseudonyms) JSON(encoded []byte) ([]byte, error) {
	if !json.Valid(encoded) {
		return nil, fmt.Errorf("masking secrets: %w", json.Unmarshal(encoded, new(json.RawMessage)))
	}
	d := document{p: p, text: string(encoded)}
	return []byte(p.apply(d.text, d.editsOfAll())), nil
}

// editsOfEmbedded is for valid JSON inside a string. It finds only what a search of the text cannot.
func (p *Pseudonyms) editsOfEmbedded(text string) []edit {
	d := document{p: p, text: text, embedded: true}
	return d.editsOfAll()
}

// A document is valid JSON that is being edited in place. Decoding and encoding it would reorder its keys, and take
// several times as long.
type document struct {
	p        *Pseudonyms
	text     string
	embedded bool
	// nodes are its keys and values in the order of the text.
	nodes []node
	edits []edit
	// specs counts the fields called spec around the node that is being edited.
	specs int
}

type node struct {
	// An object or a list has no end.
	start, end int
	// next is the index of the node after this one and all that it contains.
	next int
}

func (d *document) editsOfAll() []edit {
	d.scan()
	d.value(0, "", false)
	return d.edits
}

func (d *document) scan() {
	const bytesPerNode = 12
	d.nodes = make([]node, 0, len(d.text)/bytesPerNode)
	var open []int
	for at := 0; at < len(d.text); at++ {
		switch start := at; d.text[at] {
		case ',', ':', ' ', '\t', '\r', '\n':
		case '{', '[':
			open, d.nodes = append(open, len(d.nodes)), append(d.nodes, node{start: start})
		case '}', ']':
			d.nodes[open[len(open)-1]].next, open = len(d.nodes), open[:len(open)-1]
		case '"':
			at = closingQuote(d.text, at)
			d.nodes = append(d.nodes, node{start, at + 1, len(d.nodes) + 1})
		default:
			for at+1 < len(d.text) && strings.IndexByte(",]}", d.text[at+1]) < 0 {
				at++
			}
			d.nodes = append(d.nodes, node{start, at + 1, len(d.nodes) + 1})
		}
	}
}

func (d *document) is(i int, first byte) bool { return d.text[d.nodes[i].start] == first }

// stringAt returns "" for a node that is no string.
func (d *document) stringAt(i int) string {
	if !d.is(i, '"') {
		return ""
	}
	quoted := d.text[d.nodes[i].start:d.nodes[i].end]
	if strings.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1]
	}
	var text string
	_ = json.Unmarshal([]byte(quoted), &text) // the document is valid
	return text
}

// members yields the keys of an object with the indexes of their values. A key's own index is one less.
func (d *document) members(i int) iter.Seq2[string, int] {
	return func(yield func(string, int) bool) {
		for key := i + 1; d.is(i, '{') && key < d.nodes[i].next; key = d.nodes[key+1].next {
			if !yield(d.stringAt(key), key+1) {
				return
			}
		}
	}
}

func (d *document) member(i int, name string) string {
	for key, value := range d.members(i) {
		if key == name {
			return d.stringAt(value)
		}
	}
	return ""
}

func (d *document) replace(i int, convert func(string) string) {
	if !d.is(i, '"') {
		return
	}
	text := d.stringAt(i)
	if safe := convert(text); safe != text {
		quoted, _ := json.Marshal(safe) // it is a string
		d.edits = append(d.edits, edit{start: d.nodes[i].start + 1, end: d.nodes[i].end - 1, with: string(quoted[1 : len(quoted)-1])})
	}
}

// value edits a node that is called name. ofSecret is set if an object there is a Secret even without a kind.
func (d *document) value(i int, name string, ofSecret bool) {
	switch {
	case d.is(i, '{'):
		d.object(i, name, ofSecret)
	case d.is(i, '['):
		for item := i + 1; item < d.nodes[i].next; item = d.nodes[item].next {
			d.value(item, name, ofSecret)
		}
	case len(d.p.apiWords) > 0 && d.p.apiWords[d.stringAt(i)] && surelyCredential.MatchString(words(name)):
		d.replace(i, d.p.pseudonym)
	case d.embedded:
	case d.is(i, '"'):
		d.replace(i, d.p.Text)
	case d.specs > 0: // elsewhere a number is a duration or a count of ours
		if n := d.nodes[i]; d.p.values.has(strings.TrimSpace(d.text[n.start:n.end])) {
			d.edits = append(d.edits, edit{start: n.start, end: n.end, with: d.p.pseudonym(strings.TrimSpace(d.text[n.start:n.end]))})
		}
	}
}

// The keys of these maps are chosen by users and operators, and are no field names.
var userMaps = []string{"data", "stringData", "binaryData", "labels", "annotations", "matchLabels", "selector", "nodeSelector"}

func (d *document) object(i int, name string, ofSecret bool) {
	kind, describesSecret := "", false
	for key, value := range d.members(i) {
		switch key {
		case "kind":
			kind = d.stringAt(value)
		case "ref", "target":
			describesSecret = describesSecret || d.member(value, "kind") == "Secret"
		}
	}
	isSecret, isUserMap := kind == "Secret" || kind == "" && ofSecret, slices.Contains(userMaps, name)
	for key, value := range d.members(i) {
		d.key(value-1, isUserMap && key != "matchLabels" && key != "matchExpressions")
		switch {
		case (key == "kind" || key == "apiVersion") && d.is(value, '"') && !isUserMap:
		case isSecret && key == "data" && d.is(value, '{'):
			d.secretValues(value, d.p.secretData)
		case isSecret && key == "stringData" && d.is(value, '{'):
			d.secretValues(value, d.p.secretText)
		case key == "spec":
			d.specs++
			d.value(value, key, false)
			d.specs--
		case key == "value":
			d.value(value, d.member(i, "name"), false)
		default:
			d.value(value, key, describesSecret && (key == "object" || key == "sent" || key == "patch") || kind == "SecretList" && key == "items")
		}
	}
}

func (d *document) secretValues(i int, convert func(string) string) {
	for key, value := range d.members(i) {
		if d.key(value-1, true); d.is(value, '"') {
			d.replace(value, convert)
		} else {
			d.value(value, key, false)
		}
	}
}

func (d *document) key(i int, inUserMap bool) {
	switch {
	case d.embedded:
	case inUserMap:
		d.replace(i, d.p.Text)
	default:
		d.replace(i, d.p.fieldName)
	}
}

var (
	identifier = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9]*$`)
	wordLike   = regexp.MustCompile(`^[A-Za-z][a-z]*([A-Z][a-z]{2,})*$`)
)

// fieldName is [Pseudonyms.Text] for a key that may be the name of a field, and then keeps its words.
func (p *Pseudonyms) fieldName(key string) string {
	if safe := p.Text(key); safe == key || !identifier.MatchString(key) {
		return safe
	}
	return p.apply(key, slices.DeleteFunc(p.editsOf(key), func(e edit) bool { return wordLike.MatchString(e.value) }))
}
