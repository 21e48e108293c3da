package pool

import (
	"context"
	"errors"
	"net"

	"github.com/seatrial/seatrial/internal/trial"
)

// Keep runs a case in a world of its own, and calls use while that world stands as the case left it.
// The other worlds end first, since they may hold the operator's ports.
func (p *Pool) Keep(ctx context.Context, order trial.Order, use func(trial.Kept)) error {
	p.empty()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return err
	}
	file, err := listener.File()
	_ = listener.Close() // the file is a copy
	if err != nil {
		return err
	}
	defer file.Close()

	setup := p.setup
	if setup.Kept, setup.OneCore = true, false; order.Case.Upgrades() {
		setup.Previous = p.previous
	}
	w, err := p.startWorker(ctx, setup, file)
	if err != nil {
		return err
	}
	defer w.stop()
	recording := w.record(ctx, order, attempts)
	if recording.Kept == nil {
		return errors.New(recording.Broken)
	}
	use(*recording.Kept)
	return nil
}
