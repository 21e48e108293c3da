package operator

import (
	"flag"
	"fmt"
	"slices"
)

// BugFlag adds --bug, which takes one of the names or is empty.
func BugFlag(names ...string) *string {
	planted := new(string)
	flag.Func("bug", "the bug to plant; see bugs.go", func(name string) error {
		if *planted = name; name != "" && !slices.Contains(names, name) {
			return fmt.Errorf("the bugs are %v", names)
		}
		return nil
	})
	return planted
}
