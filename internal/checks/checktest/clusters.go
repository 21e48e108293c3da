package checktest

import (
	"context"
	"sync"

	"github.com/seatrial/seatrial/internal/finding"
	"github.com/seatrial/seatrial/internal/runner"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/tracetest"
)

// Clusters are [runner.Clusters] in which a function makes each trace. The runner calls it from many goroutines.
type Clusters func(protocol.Order) *trace.Trace

// Record implements [runner.Clusters].
func (c Clusters) Record(_ context.Context, order protocol.Order) *trace.Trace { return c(order) }

// Size implements [runner.Clusters].
func (Clusters) Size() int { return 1 }

// Scripted are clusters in which a script plays the operator. They run one scenario at a time, so the script needs no lock.
func Scripted(operator tracetest.Operator) Clusters {
	return Paced(func(c *tracetest.Cluster, _ protocol.Pace) { operator(c) })
}

// Paced is [Scripted] for a script that tells screening from confirmation.
func Paced(operator func(*tracetest.Cluster, protocol.Pace)) Clusters {
	var mu sync.Mutex
	return func(order protocol.Order) *trace.Trace {
		mu.Lock()
		defer mu.Unlock()
		return tracetest.Run(order.Scenario, func(c *tracetest.Cluster) { operator(c, order.Pace) })
	}
}

// Unobserved is a [runner.Observer] that does nothing.
type Unobserved struct{}

// Stage implements [runner.Observer].
func (Unobserved) Stage(string) {}

// Progress implements [runner.Observer].
func (Unobserved) Progress(runner.Progress) {}

// Found implements [runner.Observer].
func (Unobserved) Found(finding.Symptom) {}
