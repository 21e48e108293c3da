package plan

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A focus holds names without their brackets. An empty one covers everything.
type focus []string

var brackets = regexp.MustCompile(`\[\d*\]`)

func bare(name string) string { return brackets.ReplaceAllString(name, "") }

func newFocus(names []string, nodes []*schemaNode) (focus, error) {
	var f focus
	for _, name := range names {
		wanted := bare(strings.TrimPrefix(name, "."))
		if !slices.ContainsFunc(nodes, func(s *schemaNode) bool { return bare(s.name) == wanted }) {
			return nil, fmt.Errorf("no field is named %q; the nearest are %s", name, strings.Join(nearest(wanted, nodes), ", "))
		}
		f = append(f, wanted)
	}
	return f, nil
}

func (f focus) covers(name string) bool {
	return len(f) == 0 || slices.ContainsFunc(f, func(wanted string) bool { return isWithin(bare(name), wanted) })
}

// reaches reports whether the focus points into the embedded type that s is in.
func (f focus) reaches(s *schemaNode) bool {
	return slices.ContainsFunc(f, func(wanted string) bool {
		return isWithin(bare(s.name), wanted) && !isWithin(bare(s.rootName()), wanted)
	})
}

func isWithin(name, ancestor string) bool { return strings.HasPrefix(name+".", ancestor+".") }

// nearest returns the few names most like wanted, which may lack its parents.
func nearest(wanted string, nodes []*schemaNode) []string {
	wanted = strings.ToLower(wanted)
	var names []string
	distances := map[string]int{}
	for _, s := range nodes {
		if !s.isEntry() {
			names = append(names, s.name)
			distances[s.name] = min(
				editDistance(wanted, strings.ToLower(bare(s.name))),
				editDistance(wanted[strings.LastIndex(wanted, ".")+1:], strings.ToLower(s.key))+len(s.path))
		}
	}
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(distances[a], distances[b]) })
	return names[:min(len(names), 3)]
}

func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
