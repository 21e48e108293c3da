package since

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/seatrial/seatrial/internal/gocover"
	"github.com/seatrial/seatrial/internal/source"
)

// Changes are those of a work tree since a commit.
type Changes struct {
	functions []changedFunction
	// unplaced tells of a change that is in no function, and so may reach any case.
	unplaced string
}

type changedFunction struct {
	gocover.Function
	// text is all of it, as it is or else as it was, and lines only what differs.
	text, lines string
}

// ChangesSince compares the repository that holds a path with one of its commits.
func ChangesSince(ctx context.Context, within, ref string) (*Changes, error) {
	top := source.Top(within)
	git := func(args ...string) (string, error) {
		var stderr bytes.Buffer
		cmd := exec.CommandContext(ctx, "git", args...)
		cmd.Dir, cmd.Stderr = top, &stderr
		output, err := cmd.Output()
		if err != nil && stderr.Len() > 0 {
			err = errors.New(strings.TrimSpace(stderr.String()))
		}
		return string(output), err
	}
	if _, err := git("rev-parse", "--git-dir"); err != nil {
		return nil, fmt.Errorf("it needs git, and the operator's source in a repository: %w", err)
	}
	commit, err := git("rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{commit}")
	if commit = strings.TrimSpace(commit); err != nil {
		return nil, fmt.Errorf("the repository %s has no branch, tag or commit %q; a shallow clone needs git fetch", top, ref)
	}
	tracked, err := git("diff", "--name-only", "--no-renames", "-z", commit, "--")
	untracked, failed := git("ls-files", "--others", "--exclude-standard", "-z")
	if err := errors.Join(err, failed); err != nil {
		return nil, err
	}
	changes := &Changes{}
	for name := range strings.FieldsFuncSeq(tracked+untracked, func(r rune) bool { return r == 0 }) {
		switch {
		case strings.HasSuffix(name, "_test.go"):
		case strings.HasSuffix(name, ".go"):
			then, _ := git("show", commit+":"+name)                             // a new file had nothing
			now, _ := os.ReadFile(filepath.Join(top, filepath.FromSlash(name))) // nor has a deleted one
			changes.addFile(name, then, string(now))
		case slices.Contains([]string{"go.mod", "go.sum", "go.work"}, path.Base(name)) || mayBeEmbedded(top, name):
			changes.unplaced = name + " has changed"
		}
	}
	return changes, nil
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
		case function == "":
			c.unplaced = "something outside a function has changed in " + name
		default:
			lines := sets.New(strings.Split(a, "\n")...).SymmetricDifference(sets.New(strings.Split(b, "\n")...))
			c.functions = append(c.functions, changedFunction{gocover.Function{File: name, Name: function}, cmp.Or(b, a), strings.Join(sets.List(lines), "\n")})
		}
	}
}

// declarations has the text of each function by its name, with no comments. All the rest but the imports stands under "".
// So does the whole of a file that is generated or does not parse, since it has no counters.
func declarations(text string) map[string]string {
	positions := token.NewFileSet()
	header, _ := parser.ParseFile(positions, "", text, parser.PackageClauseOnly|parser.ParseComments)
	file, err := parser.ParseFile(positions, "", text, parser.SkipObjectResolution)
	if err != nil || ast.IsGenerated(header) {
		return map[string]string{"": text}
	}
	texts := map[string]string{}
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

// isCalledByAnother is true of a new function that a changed one names. Then the cases of that one reach it.
func (c *Changes) isCalledByAnother(f changedFunction) bool {
	name := f.Name[strings.LastIndex(f.Name, ".")+1:]
	return slices.ContainsFunc(c.functions, func(other changedFunction) bool { return other != f && strings.Contains(other.text, name) })
}
