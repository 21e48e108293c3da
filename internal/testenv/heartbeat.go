package testenv

import (
	"encoding/gob"
	"time"

	"github.com/seatrial/seatrial/internal/testenv/protocol"
)

// withHeartbeat does work, and meanwhile sends the parent a heartbeat each time that probe returns.
func withHeartbeat[T any](out *gob.Encoder, probe func(), work func() T) T {
	done := make(chan T, 1)
	go func() { done <- work() }()
	for {
		select {
		case result := <-done:
			return result
		case <-time.After(protocol.HeartbeatInterval):
			probe()
			_ = out.Encode(protocol.Reply{}) // the goroutine that reads tasks notices if the parent has exited
		}
	}
}
