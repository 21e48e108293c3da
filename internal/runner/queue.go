package runner

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"
)

// A queue holds the jobs of a run, which may still be coming in while the first are screened.
type queue struct {
	mu      sync.Mutex
	changed *sync.Cond
	// waiting is sorted by place.
	waiting []*job
	// planning counts the plans that may still add jobs.
	planning, screening int
	progress            *progress
	// leading counts the jobs for which all others wait.
	leading int
}

// progress counts the jobs of all queues.
type progress struct {
	mu sync.Mutex
	// vacuous counts the done jobs that asked nothing, and so are no case.
	total, done, vacuous int
}

// longestLead keeps a job that waits for a timer from idling the cores.
const longestLead = 10 * time.Second

// giveLead holds back all other jobs until the likeliest are done, so that those have the cores to themselves.
// The function that it returns waits for that.
func (q *queue) giveLead() (await func()) {
	q.change(func() {
		for _, j := range q.waiting {
			if j.isLikeliest {
				q.leading++
			}
		}
	})
	limit := time.AfterFunc(longestLead, func() { q.change(func() { q.leading = 0 }) })
	return func() {
		defer limit.Stop()
		q.mu.Lock()
		defer q.mu.Unlock()
		for q.leading > 0 {
			q.changed.Wait()
		}
	}
}

func (q *queue) finishLocked(j *job) {
	if j.isLikeliest && q.leading > 0 {
		q.leading--
	}
}

func newQueue(counts *progress) *queue {
	q := &queue{progress: counts}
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
	q.progress.mu.Lock()
	q.progress.total += len(jobs)
	q.progress.mu.Unlock()
	q.change(func() {
		q.waiting = append(q.waiting, jobs...)
		slices.SortStableFunc(q.waiting, byPlace)
	})
}

// next waits until fewer jobs than most are being screened. It returns nil once no more can come.
func (q *queue) next(most func() int) *job {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.waiting) > 0 || q.planning > 0 {
		if len(q.waiting) > 0 && q.screening < most() && (q.leading == 0 || q.waiting[0].isLikeliest) {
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
		q.change(func() {
			q.screening--
			q.finishLocked(j)
		})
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
	q.change(func() { q.finishLocked(j) })
	p := q.progress
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.done++; j.isVacuous() {
		p.vacuous++
	}
	r.observer.Progress(Progress{Done: p.done - p.vacuous, Total: p.total - p.vacuous, Findings: r.findingsSoFar()})
}
