package tracetest

import (
	"net/http"
	"slices"

	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
)

// reconcile runs the script, and again if a fault cut it short.
func (c *Cluster) reconcile(operator Operator) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case scenario.FaultType:
			if cause == scenario.Kill || cause == scenario.KillBefore || cause == scenario.Stop {
				clear(c.Memory)
			}
			if cause != scenario.Stop {
				operator(c)
			}
		default:
			panic(cause)
		}
	}()
	operator(c)
}

// send records a write. If the step's fault is injected at it, the script ends there.
func (c *Cluster) send(r trace.Request, write func() (changed bool)) {
	var injected scenario.FaultType
	if fault := c.Step.Fault; fault != nil && !c.Record.FaultInjected && r.Matches(*fault) && c.passed(*fault) == fault.Nth-1 {
		injected = fault.Type
	}
	refused := !slices.Contains([]scenario.FaultType{"", scenario.Kill, scenario.Stop, scenario.LostReply}, injected)
	if r.Code = http.StatusInternalServerError; !refused {
		r.Code, r.Changed = http.StatusOK, write()
	}
	c.Request(r)
	if refused || injected != "" && r.Changed {
		c.Record.FaultInjected = true
		panic(injected)
	}
}

func (c *Cluster) passed(fault scenario.Fault) (n int) {
	for _, r := range c.Record.Requests {
		if r.Changed && r.Matches(fault) {
			n++
		}
	}
	return n
}
