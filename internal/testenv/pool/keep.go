package pool

import (
	"context"
	"errors"
	"net"

	"github.com/seatrial/seatrial/internal/testenv/protocol"
	"github.com/seatrial/seatrial/internal/trace"
)

// Keep runs a scenario in a new test cluster, and keeps that cluster running while it calls use.
// The other workers are stopped first, since they may hold the operator's ports.
func (p *Pool) Keep(ctx context.Context, task protocol.Order, use func(trace.Kept)) error {
	if p.stopAll(); p.Live != nil { // it is kept for a live finding, or for a suite that asks for live pods
		return p.Live.Keep(ctx, task, use)
	}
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
	if setup.Kept, setup.OneCore = true, false; task.Scenario.Upgrades() {
		setup.Previous = p.previous
	}
	w, err := p.startWorker(ctx, setup, file)
	if err != nil {
		return err
	}
	defer w.stop()
	result := w.record(ctx, task, attempts)
	if result.Kept == nil {
		return errors.New(result.Broken)
	}
	if setup.Live != nil {
		result.Kept.PID = hostPID(w.cmd.Process.Pid, result.Kept.PID)
	}
	use(*result.Kept)
	return nil
}
