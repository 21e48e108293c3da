package since

import (
	"cmp"
	"context"
	"errors"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/seatrial/seatrial/internal/gocover"
	"github.com/seatrial/seatrial/internal/source"
)

// Changes are those of a work tree since a commit.
type Changes struct {
	repository repository
	functions  []changedFunction
	// unplaced tells of a change that is in no function, and so may reach any case.
	unplaced string
}

type changedFunction struct {
	gocover.Function
	// text is all of it, as it is or else as it was, and lines only what differs.
	text, lines string
	isNew       bool
}

// ChangesSince compares the repository that holds a path with one of its commits.
func ChangesSince(ctx context.Context, within, ref string) (*Changes, error) {
	changes := &Changes{repository: repository(source.Top(within))}
	return changes, changes.addSince(ctx, ref)
}

func (c *Changes) addSince(ctx context.Context, ref string) error {
	commit, err := c.repository.commit(ctx, ref)
	if err != nil {
		return err
	}
	tracked, err := c.repository.git(ctx, "diff", "--name-only", "--no-renames", "-z", commit, "--")
	untracked, failed := c.repository.git(ctx, "ls-files", "--others", "--exclude-standard", "-z")
	if err := errors.Join(err, failed); err != nil {
		return err
	}
	top := string(c.repository)
	for name := range strings.FieldsFuncSeq(tracked+untracked, func(r rune) bool { return r == 0 }) {
		switch {
		case strings.HasSuffix(name, "_test.go"):
		case strings.HasSuffix(name, ".go"):
			then, _ := c.repository.git(ctx, "show", commit+":"+name)           // a new file had nothing
			now, _ := os.ReadFile(filepath.Join(top, filepath.FromSlash(name))) // nor has a deleted one
			c.addFile(name, then, string(now))
		case slices.Contains([]string{"go.mod", "go.sum", "go.work"}, path.Base(name)) || mayBeEmbedded(top, name):
			c.unplaced = name + " has changed"
		}
	}
	return nil
}

// mayBeEmbedded reports whether a package above a file has an embed directive that names the way to it.
func mayBeEmbedded(top, name string) bool {
	for below, dir := name, path.Dir(name); below != "."; below, dir = dir, path.Dir(dir) {
		files, _ := filepath.Glob(filepath.Join(top, dir, "*.go"))
		for _, file := range files {
			text, _ := os.ReadFile(file) // what cannot be read does not build either
			for line := range strings.Lines(string(text)) {
				patterns, isDirective := strings.CutPrefix(strings.TrimSpace(line), "//go:embed ")
				if isDirective && slices.ContainsFunc(strings.Fields(patterns), func(pattern string) bool {
					first, _, _ := strings.Cut(strings.TrimPrefix(strings.Trim(pattern, "\"`"), "all:"), "/")
					matches, _ := path.Match(first, path.Base(below))
					return matches
				}) {
					return true
				}
			}
		}
	}
	return false
}

func (c *Changes) addFile(name, then, now string) {
	before, after := declarations(then), declarations(now)
	for _, function := range sets.List(sets.KeySet(before).Union(sets.KeySet(after))) {
		switch a, b := before[function], after[function]; {
		case a == b:
		case strings.HasPrefix(function, importMark) && (a == "" || b == ""): // its users have changed too
		case function == "" || strings.HasPrefix(function, importMark):
			c.unplaced = "something outside a function has changed in " + name
		default:
			lines := sets.New(strings.Split(a, "\n")...).SymmetricDifference(sets.New(strings.Split(b, "\n")...))
			c.functions = append(c.functions, changedFunction{gocover.Function{File: name, Name: function}, cmp.Or(b, a), strings.Join(sets.List(lines), "\n"), a == ""})
		}
	}
}

const importMark = "import "

var directive = regexp.MustCompile(`(?m)^\s*//go:(embed|build|linkname|debug) .*\n`)

// declarations has the text of each function by its name, with no comments, and the path of each import by its name. All the rest
// stands under "". So does the whole of a file that is generated or does not parse, since it has no counters.
func declarations(text string) map[string]string {
	positions := token.NewFileSet()
	header, _ := parser.ParseFile(positions, "", text, parser.PackageClauseOnly|parser.ParseComments)
	file, err := parser.ParseFile(positions, "", text, parser.SkipObjectResolution)
	if err != nil || ast.IsGenerated(header) {
		return map[string]string{"": text}
	}
	texts := map[string]string{"": strings.Join(directive.FindAllString(text, -1), "")}
	for _, imported := range file.Imports {
		key := importMark + path.Base(strings.Trim(imported.Path.Value, "\"`"))
		switch name := imported.Name; {
		case name == nil:
		case name.Name == "_" || name.Name == ".":
			key = ""
		default:
			key = importMark + name.Name
		}
		texts[key] += imported.Path.Value
	}
	for _, declaration := range file.Decls {
		var name string
		switch d := declaration.(type) {
		case *ast.FuncDecl:
			name = gocover.NameOf(d)
		case *ast.GenDecl:
			if d.Tok == token.IMPORT {
				continue
			}
		}
		var printed strings.Builder
		_ = format.Node(&printed, token.NewFileSet(), declaration) // it was parsed
		texts[name] += printed.String() + "\n"
	}
	return texts
}

// unreached returns the changed functions to which no case is known to lead. A case that
// reaches a changed function of the map leads to the new ones which that names, and so on.
func (c *Changes) unreached(m *Map) []changedFunction {
	var reached, rest []changedFunction
	for _, f := range c.functions {
		if slices.Contains(m.Functions, f.Key()) {
			reached = append(reached, f)
		} else {
			rest = append(rest, f)
		}
	}
	for i := 0; i < len(reached); i++ {
		rest = slices.DeleteFunc(rest, func(f changedFunction) bool {
			isCalled := f.isNew && strings.Contains(reached[i].text, f.Name[strings.LastIndex(f.Name, ".")+1:])
			if isCalled {
				reached = append(reached, f)
			}
			return isCalled
		})
	}
	return rest
}
