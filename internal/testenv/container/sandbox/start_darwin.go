package sandbox

import (
	"errors"
	"os"

	"github.com/seatrial/seatrial/internal/janitor"
	"github.com/seatrial/seatrial/internal/testenv/container/supervisor"
)

var errNotLinux = errors.New("only Linux has Landlock")

// Start needs Linux.
func (Policy) Start(supervisor.Command, *os.File, *janitor.Janitor) (*supervisor.Process, error) {
	return nil, errNotLinux
}

// Check returns why no program can be confined here.
func Check(*janitor.Janitor) error { return errNotLinux }
