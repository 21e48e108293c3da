package campaign

import (
	"cmp"
	"context"
	"slices"
	"sync"
)

// An agenda holds the jobs of a run, which may still be coming in while the first are judged.
type agenda struct {
	mu      sync.Mutex
	changed *sync.Cond
	// all keeps the order in which they came, and waiting is sorted by place.
	all, waiting  []*job
	running, done int
	// vacuous counts the done ones that asked nothing, and so are no case.
	vacuous int
	// planning counts the plans that may still add jobs.
	planning int
}

func newAgenda() *agenda {
	a := &agenda{}
	a.changed = sync.NewCond(&a.mu)
	return a
}

func (a *agenda) change(apply func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	apply()
	a.changed.Broadcast()
}

// add interleaves the plans of all checks and subjects, so that a budget is spread over them.
func (a *agenda) add(jobs []*job) {
	a.change(func() {
		a.all, a.waiting = append(a.all, jobs...), append(a.waiting, jobs...)
		slices.SortStableFunc(a.waiting, func(x, y *job) int { return cmp.Compare(x.place, y.place) })
	})
}

// next waits until fewer jobs than most are running. It returns nil once none is left, or none may begin, and all have ended.
func (a *agenda) next(most func() int, may func() bool) *job {
	a.mu.Lock()
	defer a.mu.Unlock()
	for {
		switch has := len(a.waiting) > 0 && may(); {
		case has && a.running < most():
			j := a.waiting[0]
			a.waiting = a.waiting[1:]
			a.running++
			return j
		case !has && a.running+a.planning == 0:
			return nil
		}
		a.changed.Wait()
	}
}

// work judges jobs in their order while it may.
func (c *Campaign) work(ctx context.Context, a *agenda, may func() bool) {
	// More jobs than worlds, so that no world waits while a recording is judged.
	most := func() int { return c.store.worlds.Size() + 2 }
	for j := a.next(most, may); j != nil; j = a.next(most, may) {
		go func() {
			c.judge(ctx, j)
			vacuous, findings := c.standing(j)
			a.change(func() {
				a.running--
				if a.done++; vacuous {
					a.vacuous++
				}
				c.observer.Progress(Progress{Done: a.done - a.vacuous, Total: len(a.all) - a.vacuous, Findings: findings})
			})
		}()
	}
}

// standing tells whether a job has turned out to be no case, and how many findings the report would have by now.
func (c *Campaign) standing(j *job) (vacuous bool, findings int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var symptoms []Symptom
	for _, f := range c.findings {
		symptoms = append(symptoms, f.symptom())
	}
	return j.isVacuous(), len(symptoms) - len(Fold(symptoms))
}
