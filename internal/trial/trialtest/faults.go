package trialtest

import (
	"net/http"
	"slices"

	"github.com/seatrial/seatrial/internal/trial"
)

// reconcile runs the script, and again if a fault cut it short.
func (w *World) reconcile(operator func(*World)) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case trial.Mishap:
			if cause != trial.Stop {
				operator(w)
			}
		default:
			panic(cause)
		}
	}()
	operator(w)
}

// send records a write. If the step's fault befalls it, the script ends there.
func (w *World) send(r trial.Request, write func() (changed bool)) {
	var mishap trial.Mishap
	if fault := w.Step.Fault; fault != nil && !w.Record.Struck && fault.Matches(r) && w.passed(*fault) == fault.Nth-1 {
		mishap = fault.Mishap
	}
	refused := !slices.Contains([]trial.Mishap{"", trial.Kill, trial.Stop, trial.LostReply}, mishap)
	if r.Code = http.StatusInternalServerError; !refused {
		r.Code, r.Changed = http.StatusOK, write()
	}
	w.Record.Requests = append(w.Record.Requests, r)
	if refused || mishap != "" && r.Changed {
		w.Record.Struck = true
		panic(mishap)
	}
}

func (w *World) passed(fault trial.Fault) (n int) {
	for _, r := range w.Record.Requests {
		if r.Changed && fault.Matches(r) {
			n++
		}
	}
	return n
}
