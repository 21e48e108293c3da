package inprocess

import "runtime/metrics"

// HasWork reports whether any goroutine but the caller can run. That
// detects pending work in every queue between the storage and the controllers.
func HasWork() bool {
	samples := []metrics.Sample{{Name: "/sched/goroutines/running:goroutines"}, {Name: "/sched/goroutines/runnable:goroutines"}}
	metrics.Read(samples)
	return samples[0].Value.Uint64()+samples[1].Value.Uint64() > 1
}

// GrowStack gives a new goroutine the stack that a request needs. Go would copy it
// at each doubling, and that costs more the deeper the calls are by then.
//
//go:noinline
func GrowStack() {
	var frame [40 << 10]byte
	keep(frame[:])
}

//go:noinline
func keep([]byte) {}
