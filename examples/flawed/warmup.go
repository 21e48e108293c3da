package main

import (
	"time"

	"k8s.io/apimachinery/pkg/types"
)

const (
	warmUpSteps           = 3
	defaultWarmUpInterval = 120 * time.Millisecond
)

// warmUp is an oddity: the last child comes only after three timed requeues, which no triggered reconcile can hurry.
type warmUp struct {
	interval time.Duration
	// due needs no lock, since the controller has one worker.
	due map[types.UID]time.Time
}

// advance returns the time to the next step, or 0 once the depot is warm.
func (w *warmUp) advance(depot *Depot) time.Duration {
	due, waiting := w.due[depot.UID]
	if waiting && time.Now().Before(due) {
		return max(time.Until(due), time.Millisecond)
	}
	if waiting {
		depot.Status.WarmUpSteps = min(depot.Status.WarmUpSteps+1, warmUpSteps)
	}
	if depot.Status.WarmUpSteps == warmUpSteps {
		w.forget(depot)
		return 0
	}
	if w.due == nil {
		w.due = map[types.UID]time.Time{}
	}
	w.due[depot.UID] = time.Now().Add(w.interval)
	return w.interval
}

func (w *warmUp) forget(depot *Depot) { delete(w.due, depot.UID) }
