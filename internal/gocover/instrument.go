package gocover

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/seatrial/seatrial/internal/source"
)

// `go build -cover` takes no overlay, and hands its counters over only in a format of its own, when the program asks it to.
// So each file goes through `go tool cover`, and is laid over the user's. Their tree is not touched, and the build cache still serves.

const sharingPackage = "seatrialcounters"

// Instrument writes to the folder scratch what `go build -overlay` needs to count the blocks of the main package in dir,
// and of all that it imports from its own module. It leaves out generated files, and those that use cgo.
func Instrument(ctx context.Context, dir string, buildFlags []string, scratch string) (overlay string, _ *Map, err error) {
	packages, err := list(ctx, dir, buildFlags)
	if err != nil {
		return "", nil, err
	}
	tool, err := output(ctx, dir, "go", "tool", "-n", "cover")
	if err != nil {
		return "", nil, err
	}
	module := packages[len(packages)-1].Module
	in := instrumenter{tool: strings.TrimSpace(string(tool)), importPath: module.Path + "/" + sharingPackage, files: map[string][]byte{}}
	in.Root = source.Top(module.Dir)
	for _, p := range packages {
		for _, name := range p.GoFiles {
			if p.Module.Dir == module.Dir {
				err = errors.Join(err, in.add(ctx, filepath.Join(p.Dir, name)))
			}
		}
	}
	if err != nil || len(in.Blocks) == 0 {
		return "", nil, cmp.Or(err, errors.New("it has no code of its own"))
	}
	in.files[filepath.Join(module.Dir, sharingPackage, "counters.go")] = fmt.Appendf(nil, sharing, len(in.Blocks), Env)
	overlay, err = writeOverlay(scratch, in.files)
	return overlay, &in.Map, err
}

type listedPackage struct {
	Dir     string
	GoFiles []string
	Module  struct{ Path, Dir string }
}

// list has the main package last.
func list(ctx context.Context, dir string, buildFlags []string) (packages []listedPackage, _ error) {
	listed, err := output(ctx, dir, "go", slices.Concat([]string{"list", "-deps", "-json=Dir,GoFiles,Module"}, buildFlags, []string{"."})...)
	for decoder := json.NewDecoder(bytes.NewReader(listed)); err == nil && decoder.More(); {
		packages = append(packages, listedPackage{})
		err = decoder.Decode(&packages[len(packages)-1])
	}
	if err == nil && (len(packages) == 0 || packages[len(packages)-1].Module.Dir == "") {
		err = errors.New("it is in no module")
	}
	return packages, err
}

func output(ctx context.Context, dir, name string, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir = dir
	return cmd.Output()
}

type instrumenter struct {
	Map
	tool, importPath string
	// files has the new content of each path.
	files map[string][]byte
}

// position is a block's first line and last, in the table with which the tool ends a file.
var position = regexp.MustCompile(`(?m)^\t\t(\d+), (\d+), 0x[0-9a-f]+, //`)

func (in *instrumenter) add(ctx context.Context, path string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, path, text, parser.ParseComments|parser.SkipObjectResolution)
	if err != nil || ast.IsGenerated(file) {
		return err
	}
	covered, err := output(ctx, "", in.tool, "-mode=set", "-var="+sharingPackage, path)
	if err != nil {
		return err
	}
	code, table, _ := bytes.Cut(covered, []byte("\nvar "+sharingPackage+" = struct {"))
	blocks, first := position.FindAllSubmatch(table, -1), len(in.Blocks)
	if len(blocks) == 0 {
		return nil
	}
	relative, _ := filepath.Rel(in.Root, path) // it lies there
	in.addBlocks(filepath.ToSlash(relative), strings.Split(string(text), "\n"), positions, file, blocks)

	// The counters are not the package's own, since a method may run before those are initialised.
	code = bytes.ReplaceAll(code, []byte(sharingPackage+".Count["), fmt.Appendf(nil, "%s.All[%d+", sharingPackage, first))
	// The import goes on the line of the package clause, so that no line moves.
	clause, err := parser.ParseFile(token.NewFileSet(), path, code, parser.PackageClauseOnly)
	if err != nil {
		return err
	}
	end := int(clause.Name.End() - clause.FileStart)
	in.files[path] = fmt.Appendf(nil, "%s; import %s %q%s\n", code[:end], sharingPackage, in.importPath, code[end:])
	return nil
}

func (in *instrumenter) addBlocks(name string, lines []string, positions *token.FileSet, file *ast.File, blocks [][][]byte) {
	lineOf := func(p token.Pos) int { return positions.PositionFor(p, false).Line }
	places := map[Function]int{}
	for _, block := range blocks {
		first, _ := strconv.Atoi(string(block[1])) // the pattern has only digits
		last, _ := strconv.Atoi(string(block[2]))
		function := Function{File: name, Line: 1}
		for _, declaration := range file.Decls {
			if f, isFunction := declaration.(*ast.FuncDecl); isFunction && lineOf(f.Pos()) <= first && first <= lineOf(f.End()) {
				function.Name, function.Line = NameOf(f), lineOf(f.Pos())
			}
		}
		if _, known := places[function]; !known {
			places[function], in.Functions = len(in.Functions), append(in.Functions, function)
		}
		b := Block{Function: places[function]}
		for line := max(first, 1); line <= min(last, len(lines)); line++ {
			if text := strings.TrimLeft(lines[line-1], " \t\r(){},"); text != "" && !strings.HasPrefix(text, "//") {
				b.Lines = append(b.Lines, line)
			}
		}
		in.Blocks = append(in.Blocks, b)
	}
}

func writeOverlay(scratch string, files map[string][]byte) (path string, err error) {
	if scratch, err = os.MkdirTemp(scratch, "counted-"); err != nil {
		return "", err
	}
	overlay := struct{ Replace map[string]string }{map[string]string{}}
	for original, content := range files {
		copied := filepath.Join(scratch, fmt.Sprint(len(overlay.Replace), ".go"))
		overlay.Replace[original], err = copied, errors.Join(err, os.WriteFile(copied, content, 0o600))
	}
	encoded, _ := json.Marshal(overlay) // it has only strings
	path = filepath.Join(scratch, "overlay.json")
	return path, errors.Join(err, os.WriteFile(path, encoded, 0o600))
}
