package runner

import (
	"cmp"
	"context"
	"slices"
	"sync"
)

// A queue holds the jobs of a run, which may still be coming in while the first are screened.
type queue struct {
	mu      sync.Mutex
	changed *sync.Cond
	// waiting is sorted by place.
	waiting []*job
	// planning counts the plans that may still add jobs.
	planning, screening int
	// vacuous counts the done jobs that asked nothing, and so are no case.
	total, done, vacuous int
}

func newQueue() *queue {
	q := &queue{}
	q.changed = sync.NewCond(&q.mu)
	return q
}

func (q *queue) change(apply func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	apply()
	q.changed.Broadcast()
}

// add interleaves the plans of all checks and subjects, so that a budget is spread over them.
func (q *queue) add(jobs []*job) {
	q.change(func() {
		q.total, q.waiting = q.total+len(jobs), append(q.waiting, jobs...)
		slices.SortStableFunc(q.waiting, byPlace)
	})
}

// next waits until fewer jobs than most are being screened. It returns nil once no more can come.
func (q *queue) next(most func() int) *job {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.waiting) > 0 || q.planning > 0 {
		if len(q.waiting) > 0 && q.screening < most() {
			j := q.waiting[0]
			q.waiting = q.waiting[1:]
			q.screening++
			return j
		}
		q.changed.Wait()
	}
	return nil
}

// work returns once every job is done or skipped, with the reason that stop gave for skipping any.
func (r *Runner) work(ctx context.Context, q *queue, stop func(*job) string) (stopped string) {
	// More jobs than clusters, so that no cluster waits while a trace is judged.
	most := func() int { return r.source.size() + 2 }
	var running sync.WaitGroup
	for j := q.next(most); j != nil; j = q.next(most) {
		why := stop(j)
		if stopped = cmp.Or(stopped, why); why == "" && ctx.Err() == nil {
			running.Go(func() { r.do(ctx, q, j) })
			continue
		}
		for _, t := range j.tasks {
			t.skip()
		}
		q.change(func() { q.screening-- })
	}
	running.Wait()
	return stopped
}

func (r *Runner) do(ctx context.Context, q *queue, j *job) {
	var settling sync.WaitGroup
	for _, t := range j.tasks {
		screened := r.screen(ctx, t)
		settling.Go(func() { r.settle(ctx, t, screened) })
	}
	q.change(func() { q.screening-- })
	settling.Wait()
	q.change(func() {
		if q.done++; j.isVacuous() {
			q.vacuous++
		}
		r.observer.Progress(Progress{Done: q.done - q.vacuous, Total: q.total - q.vacuous, Findings: r.findingsSoFar()})
	})
}
