package kit

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestBuildsOutsideTheCheckout(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"go.mod": "module example.org/shop\n\ngo 1.26.0\n\nrequire github.com/seatrial/seatrial/kit v0.0.0\n\n" +
			"replace github.com/seatrial/seatrial/kit => " + strconv.Quote(must(os.Getwd())) + "\n",
		"go.sum": string(must(os.ReadFile("go.sum"))),
		"shop.go": `package shop

import (
	"github.com/seatrial/seatrial/kit/child"
	"github.com/seatrial/seatrial/kit/stable"
)

var _, _ = child.New, stable.Ready
`,
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, args := range []string{"build -mod=mod .", "mod graph"} {
		cmd := exec.Command("go", strings.Fields(args)...)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOWORK=off")
		output, err := cmd.CombinedOutput()
		if err != nil || strings.Contains(string(output), "k8s.io/kubernetes@") {
			t.Fatalf("go %s failed (%v) or names k8s.io/kubernetes:\n%s", args, err, output)
		}
	}
}

func TestExportedNamesAreDocumented(t *testing.T) {
	files := token.NewFileSet()
	check := func(name *ast.Ident, comments ...*ast.CommentGroup) {
		if name.IsExported() && !slices.ContainsFunc(comments, func(c *ast.CommentGroup) bool { return c != nil }) {
			t.Errorf("%s: %s has no comment", files.Position(name.Pos()), name)
		}
	}
	for _, path := range append(must(filepath.Glob("child/*.go")), must(filepath.Glob("stable/*.go"))...) {
		file := must(parser.ParseFile(files, path, nil, parser.ParseComments))
		if strings.HasSuffix(path, "_test.go") || !ast.FileExports(file) {
			continue
		}
		var declaration *ast.CommentGroup
		ast.Inspect(file, func(n ast.Node) bool {
			switch n := n.(type) {
			case *ast.FuncDecl:
				check(n.Name, n.Doc)
				return false
			case *ast.GenDecl:
				if declaration = n.Doc; n.Lparen.IsValid() {
					declaration = nil
				}
			case *ast.TypeSpec:
				check(n.Name, n.Doc, declaration)
			case *ast.ValueSpec:
				check(n.Names[0], n.Doc, n.Comment, declaration)
			case *ast.Field:
				for _, name := range n.Names {
					check(name, n.Doc, n.Comment)
				}
			}
			return true
		})
	}
}
