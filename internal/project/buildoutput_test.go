package project

import (
	"fmt"
	"slices"
	"testing"
)

func TestABuildsProgressIsNoPartOfItsError(t *testing.T) {
	var output buildOutput
	for _, step := range []struct{ printed, progress string }{
		{"", "go build is running"},
		{"go: downloading example.com/a v1.0.0\ngo: downloading example.com/b v1.0.0\n", "downloading module 2"},
		{"fmt\nexample.com/a\nexample.com/op\n", "compiling package 3"},
		{"# example.com/op\n./main.go:2:15: undefined: reconcile\n", "compiling package 3"},
	} {
		if fmt.Fprintf(&output, "%s", step.printed); output.progress() != step.progress {
			t.Errorf("after %q, got %q, want %q", step.printed, output.progress(), step.progress)
		}
	}
	if got := output.lastMessages(); !slices.Equal(got, []string{"# example.com/op", "./main.go:2:15: undefined: reconcile"}) {
		t.Errorf("the error has %q", got)
	}
}
