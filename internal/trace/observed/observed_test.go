package observed

import (
	"fmt"
	"strings"
	"testing"
)

func TestVersions(t *testing.T) {
	for name, row := range map[string]struct {
		outputs []string
		want    string
	}{
		"a life":                  {[]string{`[]`, `[{"name": "a", "ttl": 1}]`, `[{"name": "a", "ttl": 2}]`, `null`}, "+a ~a -a"},
		"an id is no content":     {[]string{`[]`, `[{"name": "a", "id": 1}]`, `[{"name": "a", "id": 2}]`}, "+a"},
		"one name twice":          {[]string{`[]`, `[{"name": "a"}, {"name": "a"}]`}, "+a +a#2"},
		"what was there at first": {[]string{`["root"]`, `["root", "app"]`}, "+app"},
		"a setting goes back":     {[]string{`{"limit": 1}`, `{"limit": 2}`, `{"limit": 1}`}, "+limit -limit"},
		"lists in an object":      {[]string{`{}`, `{"roles": ["app"], "databases": [{"name": "app"}]}`}, "+databases/app +roles/app"},
		"an object by ids":        {[]string{`{}`, `{"17": {"name": "a"}}`}, "+a"},
		"a scalar":                {[]string{`0`, `1`}, "+value"},
		"no name, but an id":      {[]string{`[]`, `[{"id": 1, "ttl": 1}]`, `[{"id": 1, "ttl": 2}]`}, "+entry- ~entry-"},
	} {
		var got []string
		tracker := Track("records", []byte(row.outputs[0]))
		for _, output := range row.outputs[1:] {
			for _, v := range tracker.Next([]byte(output), 0) {
				if strings.HasPrefix(v.Ref.Name, unnamed) {
					v.Ref.Name = unnamed
				}
				got = append(got, fmt.Sprint(map[[2]bool]string{{true, false}: "+", {false, false}: "~", {false, true}: "-"}[[2]bool{v.Created, v.Deleted}], v.Ref.Name))
			}
		}
		if strings.Join(got, " ") != row.want {
			t.Errorf("%s: %q, want %s", name, got, row.want)
		}
	}
}
