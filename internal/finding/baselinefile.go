package finding

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"regexp"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"
	sigsyaml "sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/wholefile"
	"github.com/seatrial/seatrial/internal/yamlfile"
)

// Version 2 added an entry's cases.
const baselineVersion = 2

// An id also names a file, and is printed as it is.
var wellFormedID = regexp.MustCompile(`^[a-z]+-[0-9a-f]{8}$`)

// ReadBaseline reads the file at path. If it is optional and missing, the baseline is empty.
func ReadBaseline(path string, optional bool) (*Baseline, error) {
	b := &Baseline{path: path}
	switch err := project.ReadStrictly(path, b); {
	case errors.Is(err, fs.ErrNotExist) && optional:
		return b, nil
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s does not exist; add --update-baseline to write it", path)
	case b.Version > baselineVersion:
		return nil, fmt.Errorf("%s: it has version %d, and this seatrial reads version %d; install a newer one", path, b.Version, baselineVersion)
	case err != nil:
		return nil, err
	case b.Version < 1:
		return nil, fmt.Errorf("%s: add the line \"version: %d\"", path, baselineVersion)
	}
	for i, e := range b.Findings {
		if !wellFormedID.MatchString(e.ID) {
			return nil, fmt.Errorf("%s: finding %d has the id %q; copy one from a report, such as update-1a2b3c4d", path, i+1, e.ID)
		}
		if first := slices.IndexFunc(b.Findings, func(other Entry) bool { return other.ID == e.ID }); first < i {
			return nil, fmt.Errorf("%s: findings %d and %d are both %s; take one out", path, first+1, i+1, e.ID)
		}
	}
	return b, nil
}

const emptyBaseline = "# Known findings, which fail no run. seatrial's --update-baseline keeps this file, and your comments in it.\nversion: 2\n"

// save edits the file as it stands, so that its comments stay. It writes nothing if the entries are those that it has.
func (b *Baseline) save(entries []Entry) error {
	text, err := yamlfile.Read(b.path)
	if errors.Is(err, fs.ErrNotExist) {
		text = []byte(emptyBaseline)
	} else if err != nil || sameEntries(entries, b.Findings) {
		return err
	}
	var document, wanted yaml.Node
	encoded, err := sigsyaml.Marshal(Baseline{Findings: entries})
	if err := errors.Join(err, yaml.Unmarshal(encoded, &wanted), yaml.Unmarshal(text, &document)); err != nil {
		return err
	}
	top := document.Content[0]
	valueOf(top, "version").Value = strconv.Itoa(baselineVersion)
	if valueOf(top, "findings") == nil {
		top.Content = append(top.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: "findings"}, &yaml.Node{})
	}
	rewrite(valueOf(top, "findings"), valueOf(wanted.Content[0], "findings"))

	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	var reread Baseline
	if err := errors.Join(encoder.Encode(&document), encoder.Close(), project.DecodeStrictly(out.Bytes(), &reread)); err != nil || !sameEntries(entries, reread.Findings) {
		return errors.Join(err, errors.New("it cannot be edited as it is written; spell out its YAML anchors"))
	}
	return wholefile.Write(b.path, out.Bytes())
}

func sameEntries(a, b []Entry) bool {
	return slices.EqualFunc(a, b, func(x, y Entry) bool { return reflect.DeepEqual(x.plain(), y.plain()) })
}

// plain has nil for what is empty.
func (e Entry) plain() Entry {
	if len(e.Fields) == 0 {
		e.Fields = nil
	}
	if len(e.Cases) == 0 {
		e.Cases = nil
	}
	return e
}

// rewrite gives a node the content of another. The parts that both have keep their comments and their order.
func rewrite(node, wanted *yaml.Node) {
	if node.Kind != wanted.Kind || node.Kind == yaml.ScalarNode && node.Value != wanted.Value {
		node.Kind, node.Style, node.Tag, node.Value, node.Alias, node.Content = wanted.Kind, wanted.Style, wanted.Tag, wanted.Value, nil, nil
	}
	if len(node.Content) == 0 && node.Kind != yaml.ScalarNode {
		node.Style = wanted.Style
	}
	var content []*yaml.Node
	switch node.Kind {
	case yaml.MappingNode:
		for pair := range slices.Chunk(node.Content, 2) {
			if value := valueOf(wanted, pair[0].Value); value != nil {
				rewrite(pair[1], value)
				content = append(content, pair...)
			}
		}
		for pair := range slices.Chunk(wanted.Content, 2) {
			if valueOf(node, pair[0].Value) == nil {
				content = append(content, pair...)
			}
		}
	case yaml.SequenceNode:
		for _, item := range wanted.Content {
			if i := slices.IndexFunc(node.Content, func(had *yaml.Node) bool { return nameOf(had) == nameOf(item) }); i >= 0 {
				rewrite(node.Content[i], item)
				item = node.Content[i]
			}
			content = append(content, item)
		}
	}
	node.Content = content
}

// nameOf is what tells the items of a list apart: an entry's id, or a field's name.
func nameOf(item *yaml.Node) string {
	if id := valueOf(item, "id"); id != nil {
		return id.Value
	}
	return item.Value
}

func valueOf(mapping *yaml.Node, key string) *yaml.Node {
	for pair := range slices.Chunk(mapping.Content, 2) {
		if mapping.Kind == yaml.MappingNode && pair[0].Value == key {
			return pair[1]
		}
	}
	return nil
}
