package since

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/seatrial/seatrial/internal/gocover"
)

const code = `package main

import _ "embed"
import "text/template"

//go:embed templates
var templates string

const port = 80

func main() { serve() }

func syncService() { copyPorts() }

func (r *reconciler) finalize() { cleanUp() }

func unreached() { wait() }

func uncounted() { check() }
`

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func commitAll(t *testing.T, dir string) {
	for _, command := range []string{"init -q", "add .", "-c user.name=a -c user.email=a@example.com commit -qm all"} {
		_, err := repository(dir).git(t.Context(), strings.Fields(command)...)
		succeed(t, err)
	}
}

// newRepository has that code in a commit, and the map of a run with an edit and a deletion.
func newRepository(t *testing.T) (dir string) {
	dir = t.TempDir()
	succeed(t, os.CopyFS(dir, fstest.MapFS{"main.go": {Data: []byte(code)}, "go.mod": {}, "templates/pod.yaml": {}, "README.md": {}}))
	commitAll(t, dir)
	var functions gocover.Map
	for _, name := range []string{"main", "syncService", "(*reconciler).finalize", "unreached"} {
		functions.Functions = append(functions.Functions, gocover.Function{File: "main.go", Name: name})
	}
	only := func(index int) (f Functions) {
		f.Add(index)
		return f
	}
	m := NewMap(&functions, only(0))
	m.Commit, m.Inputs = Head(t.Context(), dir), map[string]string{"the samples": "1"}
	m.Add("edit", only(1))
	m.Add("deletion", only(2))
	m.Add("unknown", Functions{})
	succeed(t, m.Save(dir))
	return dir
}

func TestWhichCasesAChangeSelects(t *testing.T) {
	for name, row := range map[string]struct{ file, old, new, samples, want string }{
		"one function":                  {old: "copyPorts()", new: "copyPorts(); copyAnnotations()", want: "edit unknown"},
		"a method":                      {old: "cleanUp()", new: "", want: "deletion unknown"},
		"a new function it calls":       {old: "copyPorts() }", new: "more() }\nfunc more() { copyPorts() }", want: "edit unknown"},
		"a new function alone":          {old: "func main", new: "func init() { setUp() }\nfunc main", want: "init is not in the map"},
		"an old one with no counters":   {old: "wait() }\n\nfunc uncounted() { check(", new: "uncounted() }\n\nfunc uncounted() { check(1", want: "uncounted is not in the map"},
		"new ones that call each other": {old: "func main", new: "func ping() { pong() }\nfunc pong() { ping() }\nfunc main", want: "ping is not in the map"},
		"an import under its old name":  {old: "text/template", new: "html/template", want: "outside a function"},
		"a directive":                   {old: "embed templates", new: "embed others", want: "outside a function"},
		"what runs at the start":        {old: "serve()", new: "serve(1)", want: "runs when the operator starts"},
		"a constant":                    {old: "80", new: "81", want: "outside a function"},
		"a comment":                     {old: "func main", new: "\n\n// It serves.\nfunc main", want: "no case is known"},
		"what no case reaches":          {old: "wait()", new: "wait(1)", want: "no case is known"},
		"a dependency":                  {file: "go.mod", new: "go 1.26", want: "go.mod has changed"},
		"an embedded file":              {file: "templates/pod.yaml", new: "kind: Pod", want: "templates/pod.yaml has changed"},
		"a file that does not parse":    {old: "copyPorts() }", new: "copyPorts()", want: "outside a function"},
		"the samples":                   {old: "cleanUp()", new: "", samples: "2", want: "differs in the samples"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := newRepository(t)
			file, content := "main.go", strings.Replace(code, row.old, row.new, 1)
			if row.file != "" {
				file, content = row.file, row.new
			}
			succeed(t, os.WriteFile(filepath.Join(dir, file), []byte(content), 0o644))
			succeed(t, os.WriteFile(filepath.Join(dir, "README.md"), []byte("It reaches no case."), 0o644))
			changes, err := ChangesSince(t.Context(), filepath.Join(dir, "main.go"), "HEAD")
			succeed(t, err)
			selection, err := Select(t.Context(), dir, map[string]string{"the samples": cmp.Or(row.samples, "1")}, changes)
			got := fmt.Sprint(err)
			if err == nil {
				got = strings.Join(slices.DeleteFunc([]string{"edit", "deletion", "unknown"}, func(id string) bool { return !selection.Has(id) }), " ")
			}
			if err == nil && got != row.want || !strings.Contains(got, row.want) {
				t.Errorf("got %q, want %q", got, row.want)
			}
			if name == "one function" && (!selection.Names("spec.service.annotations") || selection.Names("spec.image")) {
				t.Error("the changed line names the annotations, and only those")
			}
		})
	}
}

func TestWhatHasChangedSinceTheMapCountsToo(t *testing.T) {
	dir := newRepository(t)
	merged := strings.Replace(code, "cleanUp()", "syncService()", 1)
	succeed(t, os.WriteFile(filepath.Join(dir, "main.go"), []byte(merged), 0o644))
	commitAll(t, dir)
	succeed(t, os.WriteFile(filepath.Join(dir, "main.go"), []byte(strings.Replace(merged, "copyPorts()", "", 1)), 0o644))
	changes, err := ChangesSince(t.Context(), dir, "HEAD")
	succeed(t, err)
	selection, err := Select(t.Context(), dir, nil, changes)
	succeed(t, err)
	if !selection.Has("deletion") {
		t.Error("the deletion now reaches the changed function, and is left out")
	}
}

func TestBadInputIsNamed(t *testing.T) {
	dir := newRepository(t)
	if _, err := ChangesSince(t.Context(), dir, "--no-such"); err == nil || !strings.Contains(err.Error(), `no branch, tag or commit "--no-such"`) {
		t.Errorf("got %v", err)
	}
	if _, err := Select(t.Context(), t.TempDir(), nil, &Changes{}); err == nil || !strings.Contains(err.Error(), "no whole run has left") {
		t.Errorf("got %v", err)
	}
	succeed(t, os.WriteFile(filepath.Join(dir, MapName), []byte("mine"), 0o644))
	if _, err := Select(t.Context(), dir, nil, &Changes{}); err == nil || !strings.Contains(err.Error(), "is damaged") {
		t.Errorf("got %v", err)
	}
	if err := (&Map{}).Save(dir); err == nil || !strings.Contains(err.Error(), "is not overwritten") {
		t.Errorf("got %v", err)
	}
}
