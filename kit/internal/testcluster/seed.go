package testcluster

import (
	"flag"
	"strconv"
	"testing"
)

// Seed makes a property test repeatable and quick, unless rapid's flags were given.
func Seed(t testing.TB, checks int) {
	for name, value := range map[string]string{"seed": "1", "checks": strconv.Itoa(checks), "nofailfile": "true", "shrinktime": "5s"} {
		if f := flag.Lookup("rapid." + name); f.Value.String() == f.DefValue {
			Must(t, f.Value.Set(value))
		}
	}
}
