//go:build !linux

package container

import (
	"errors"

	"github.com/seatrial/seatrial/internal/janitor"
	"github.com/seatrial/seatrial/internal/testenv/podnet"
)

// threads cannot be looked at here.
type threads struct{}

func (*threads) running(int) bool { return false }

func (*threads) ended() bool { return false }

func (*threads) close() {}

// Isolate needs Linux.
func Isolate(string, string, podnet.Resolver, *janitor.Janitor) (Runtime, error) {
	return nil, errors.New("only Linux has user namespaces")
}

// Confine needs Linux.
func Confine(Plain) (Runtime, error) { return nil, errors.New("only Linux has Landlock") }
