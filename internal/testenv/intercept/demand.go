package intercept

import (
	"slices"
	"sync"

	"github.com/seatrial/seatrial/internal/trace"
)

// A demand is a part of the cluster that waits for the first version that needs it.
type demand struct {
	needs func(trace.Version) bool
	start func()
}

// OnFirst calls start, once, when a version exists that needs it. The cluster is busy until start returns.
func (ic *Interceptor) OnFirst(needs func(trace.Version) bool, start func()) {
	ic.mu.Lock()
	defer ic.mu.Unlock()
	ic.demands = append(ic.demands, demand{needs, start})
	for _, known := range ic.live {
		ic.meetDemands(known.Version)
	}
}

// meetDemands needs the lock.
func (ic *Interceptor) meetDemands(v trace.Version) {
	ic.demands = slices.DeleteFunc(ic.demands, func(d demand) bool {
		if !d.needs(v) {
			return false
		}
		ic.open++
		go func() {
			defer ic.leave()
			d.start()
		}()
		return true
	})
}

// Busy keeps a step from settling, as an open request does, until done is called.
func (ic *Interceptor) Busy() (done func()) {
	ic.mu.Lock()
	defer ic.mu.Unlock()
	ic.open++
	return sync.OnceFunc(ic.leave)
}
