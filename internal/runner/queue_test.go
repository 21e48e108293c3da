package runner

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestTheLikeliestJobsHaveTheCoresToThemselves(t *testing.T) {
	for name, endLead := range map[string]func(*queue, *job){
		"until they are done": func(q *queue, j *job) { q.change(func() { q.finishLocked(j) }) },
		"but not for ever":    func(*queue, *job) { time.Sleep(longestLead) },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				q, likeliest, other := newQueue(&progress{}), &job{place: -2, isLikeliest: true}, &job{}
				q.add([]*job{other, likeliest})
				await, begun := q.giveLead(), make(chan *job, 2)
				go func() {
					for range 2 {
						begun <- q.next(func() int { return 2 })
					}
				}()
				if synctest.Wait(); len(begun) != 1 || <-begun != likeliest {
					t.Fatal("the likeliest job is not alone")
				}
				endLead(q, likeliest)
				if await(); <-begun != other {
					t.Error("the other job does not follow")
				}
			})
		})
	}
}
