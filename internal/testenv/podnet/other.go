//go:build !linux

package podnet

import (
	"errors"
	"net/netip"

	"github.com/seatrial/seatrial/internal/testenv/live/launcher"
)

// Route needs Linux.
func Route() error { return errors.ErrUnsupported }

// Connect needs Linux.
func Connect(*launcher.Sandbox, netip.Addr) (func(), error) { return nil, errors.ErrUnsupported }

// Proxy needs Linux.
func (Services) Proxy() error { return errors.ErrUnsupported }

// StopProxy needs Linux.
func StopProxy() error { return errors.ErrUnsupported }
