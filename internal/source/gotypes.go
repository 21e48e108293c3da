package source

import (
	"bytes"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/seatrial/seatrial/internal/jsontag"
)

// A goType is a declaration. Syntax is enough to follow JSON names, and type checking would need the module's dependencies.
type goType struct {
	*ast.TypeSpec
	importPath string
	file       *ast.File
}

type goTypes struct {
	positions *token.FileSet
	all       []goType
}

var moduleLine = regexp.MustCompile(`(?m)^module\s+"?([^\s"]+)`)

func readTypes(module string) goTypes {
	types := goTypes{positions: token.NewFileSet()}
	goMod, _ := os.ReadFile(filepath.Join(module, "go.mod"))
	declared := moduleLine.FindSubmatch(goMod)
	if declared == nil {
		return types
	}
	walk(module, []string{".go"}, func(name string, content []byte) {
		if strings.HasSuffix(name, "_test.go") || !bytes.Contains(content, []byte(`json:"`)) {
			return
		}
		file, err := parser.ParseFile(types.positions, name, content, parser.SkipObjectResolution)
		if err != nil {
			return
		}
		dir, _ := filepath.Rel(module, filepath.Dir(name))
		ast.Inspect(file, func(node ast.Node) bool {
			if spec, is := node.(*ast.TypeSpec); is {
				types.all = append(types.all, goType{spec, path.Join(string(declared[1]), filepath.ToSlash(dir)), file})
			}
			_, isFunc := node.(*ast.FuncDecl)
			return !isFunc
		})
	})
	return types
}

func (g goTypes) locate(kind, version string, keys []string) Location {
	candidates := slices.DeleteFunc(slices.Clone(g.all), func(t goType) bool {
		if t.Name.Name != kind {
			return true
		}
		spec, _ := g.member(t, t.Type, "spec", 0)
		return spec == nil
	})
	if len(candidates) > 1 {
		candidates = slices.DeleteFunc(candidates, func(t goType) bool { return path.Base(t.importPath) != version })
	}
	if len(candidates) != 1 { // the CRD is better than a guess
		return Location{}
	}
	owner := candidates[0]
	expr, found := owner.Type, owner.Pos()
	for _, key := range keys {
		if key == "[]" || key == "*" {
			continue
		}
		var member *ast.Field
		if member, owner = g.member(owner, expr, key, 0); member == nil {
			break
		}
		expr, found = member.Type, member.Pos()
	}
	position := g.positions.Position(found)
	return Location{position.Filename, position.Line}
}

// member finds the field with a JSON name in a type that owner mentions, through pointers, lists,
// maps and inlined structs. It also returns the declaration that has the field.
func (g goTypes) member(owner goType, expr ast.Expr, key string, depth int) (*ast.Field, goType) {
	const deepest = 16 // types can be made of themselves
	if depth++; depth > deepest {
		return nil, owner
	}
	switch expr := expr.(type) {
	case *ast.StarExpr:
		return g.member(owner, expr.X, key, depth)
	case *ast.ArrayType:
		return g.member(owner, expr.Elt, key, depth)
	case *ast.MapType:
		return g.member(owner, expr.Value, key, depth)
	case *ast.StructType:
		for _, field := range expr.Fields.List {
			if name := jsonName(field); name == key {
				return field, owner
			} else if name == "" && len(field.Names) == 0 {
				if inner, in := g.member(owner, field.Type, key, depth); inner != nil {
					return inner, in
				}
			}
		}
	default:
		if i := slices.IndexFunc(g.all, func(t goType) bool { return owner.names(expr, t) }); i >= 0 {
			return g.member(g.all[i], g.all[i].Type, key, depth)
		}
	}
	return nil, owner
}

// names reports whether expr, in t's file, is the name of other.
func (t goType) names(expr ast.Expr, other goType) bool {
	switch expr := expr.(type) {
	case *ast.Ident:
		return expr.Name == other.Name.Name && t.importPath == other.importPath
	case *ast.SelectorExpr:
		qualifier, _ := expr.X.(*ast.Ident)
		return qualifier != nil && expr.Sel.Name == other.Name.Name && slices.ContainsFunc(t.file.Imports, func(spec *ast.ImportSpec) bool {
			name := other.file.Name
			if spec.Name != nil {
				name = spec.Name
			}
			return name.Name == qualifier.Name && spec.Path.Value == strconv.Quote(other.importPath)
		})
	}
	return false
}

func jsonName(field *ast.Field) string {
	if field.Tag == nil {
		return ""
	}
	tag, _ := strconv.Unquote(field.Tag.Value)
	return jsontag.Name(reflect.StructTag(tag))
}
