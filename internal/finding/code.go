package finding

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/utils/cpuset"

	"github.com/seatrial/seatrial/internal/gocover"
	"github.com/seatrial/seatrial/internal/source"
)

// A CodePoint is a line of the operator that ran for the create, and not for the edit.
type CodePoint struct {
	source.Location
	Function string `json:"function"`
}

// PointIn is a line of a function.
func PointIn(f gocover.Function, line int) CodePoint {
	return CodePoint{source.Location{File: f.File, Line: line}, f.Name}
}

// A CodeFile says which lines of one of the operator's Go files have run.
type CodeFile struct {
	Path    string `json:"path"`
	Reached Lines  `json:"reached"`
	Missed  Lines  `json:"missed"`
	// NeverCalled are the functions of which no line has.
	NeverCalled []Function `json:"neverCalled,omitempty"`
	// Source has its lines, for the HTML page of the run itself.
	Source []string `json:"-"`
}

// A Function is one that a file declares.
type Function struct {
	Name string `json:"name"`
	Line int    `json:"line"`
}

// Lines are written like "3-5,9", which is how Linux lists processors.
type Lines struct{ cpuset.CPUSet }

// MarshalText implements [encoding.TextMarshaler].
func (l Lines) MarshalText() ([]byte, error) { return []byte(l.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (l *Lines) UnmarshalText(text []byte) (err error) {
	l.CPUSet, err = cpuset.Parse(string(text))
	return err
}

// CodeOf sums up the blocks that were reached, file by file.
func CodeOf(code *gocover.Map, reached []bool) (files []CodeFile) {
	if code == nil {
		return nil
	}
	ran, missed, called := map[string][]int{}, map[string][]int{}, map[int]bool{}
	for i, block := range code.Blocks {
		if path := code.Functions[block.Function].File; reached[i] {
			ran[path], called[block.Function] = append(ran[path], block.Lines...), true
		} else {
			missed[path] = append(missed[path], block.Lines...)
		}
	}
	for i, f := range code.Functions {
		if len(files) == 0 || files[len(files)-1].Path != f.File {
			lines := cpuset.New(ran[f.File]...)
			files = append(files, CodeFile{Path: f.File, Reached: Lines{lines}, Missed: Lines{cpuset.New(missed[f.File]...).Difference(lines)}})
		}
		if file := &files[len(files)-1]; !called[i] && f.Name != "" {
			file.NeverCalled = append(file.NeverCalled, Function{f.Name, f.Line})
		}
	}
	slices.SortFunc(files, func(a, b CodeFile) int { return cmp.Compare(a.Path, b.Path) })
	return files
}

func joinCode(a, b CodeFile) CodeFile {
	a.Reached, a.Missed = Lines{a.Reached.Union(b.Reached.CPUSet)}, Lines{a.Missed.Intersection(b.Missed.CPUSet)}
	a.NeverCalled = where(a.NeverCalled, func(f Function) bool { return slices.Contains(b.NeverCalled, f) })
	return a
}

// LinesInWords is like "300 of 400 lines (75%)".
func LinesInWords(files ...CodeFile) string {
	var reached, all int
	for _, file := range files {
		reached, all = reached+file.Reached.Size(), all+file.Reached.Size()+file.Missed.Size()
	}
	return fmt.Sprintf("%d of %d lines (%d%%)", reached, all, 100*reached/max(1, all))
}
