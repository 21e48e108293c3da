// Package gocover sees which of a Go operator's own code runs. It builds the operator with a counter in each block, kept in
// a file that the test cluster shares. So each step has its own counts, with no request, and a crash loses none.
package gocover

import (
	"go/ast"
	"go/types"
)

// A Map says what the blocks are. A trace names them by their index.
type Map struct {
	// Root is the folder that the files count from: the top of the repository, if there is one.
	Root      string     `json:"-"`
	Functions []Function `json:"functions"`
	Blocks    []Block    `json:"blocks"`
}

// A Function is a declared one, with the literals in it. Those outside any belong to one with no name.
type Function struct {
	File string `json:"file"`
	Name string `json:"name"`
	Line int    `json:"line"`
}

// Key is the same after lines have moved.
func (f Function) Key() string { return f.File + " " + f.Name }

// A Block is statements that run together.
type Block struct {
	Function int `json:"function"`
	// Lines leaves out those with only a comment or a bracket.
	Lines []int `json:"lines"`
}

// NameOf is like Sync, or (*Reconciler).Sync.
func NameOf(declaration *ast.FuncDecl) string {
	if declaration.Recv == nil || len(declaration.Recv.List) == 0 {
		return declaration.Name.Name
	}
	return "(" + types.ExprString(declaration.Recv.List[0].Type) + ")." + declaration.Name.Name
}
