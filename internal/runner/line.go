package runner

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/finding"
)

// Hundreds of cases may show one bug, and a later pass costs many times what screening does. So cases that look
// alike form a group, a few of them take the pass, and the rest follow if those agree. Cases join their groups in
// the order of their plan, whichever is screened first, so that scheduling changes no verdict.

// enoughWarnings is how many of a group must end alike before any other warning of it takes their verdict.
const enoughWarnings = 3

// A line is where the cases of one plan wait for one pass.
type line struct {
	last *ticket
	// The holder of the current ticket alone uses these.
	groups   map[string][]*member
	symptoms map[string]bool
}

// A ticket is a case's place in a line.
type ticket struct {
	line *line
	// ahead is closed once the case before has joined its group, and joined once this one has.
	ahead, joined chan struct{}
}

// A member is a case in a group.
type member struct {
	field         string
	before, after judgement
	// tookPass is false if it followed the others.
	tookPass bool
	done     chan struct{}
}

func (l *line) newTicket() *ticket {
	t := &ticket{line: l, joined: make(chan struct{})}
	if l.last != nil {
		t.ahead = l.last.joined
	} else {
		l.groups, l.symptoms, t.ahead = map[string][]*member{}, map[string]bool{}, make(chan struct{})
		close(t.ahead)
	}
	l.last = t
	return t
}

// pass gives up the place without waiting.
func (t *ticket) pass() {
	go func() {
		<-t.ahead
		close(t.joined)
	}()
}

// take returns the judgement of a case after the pass. It tells takePass whether the case is the first with its symptom.
// Before any wait it calls mayTakePass, if the case is one of the first of its group.
func (t *ticket) take(of *task, before judgement, mayTakePass func(), takePass func(isFirst bool) judgement) judgement {
	key, enough := of.doubt(before)
	if enough == 0 {
		t.pass()
		return before
	}
	<-t.ahead
	m := &member{field: of.c.Field, before: before, done: make(chan struct{})}
	defer close(m.done)
	earlier := t.line.groups[key]
	t.line.groups[key] = append(earlier, m)
	var isFirst bool
	if before.violation != nil {
		id := of.plan.idOf(before.violation, before.violation.Symptom)
		isFirst, t.line.symptoms[id] = !t.line.symptoms[id], true
	}
	close(t.joined)
	if len(earlier) < enoughWarnings {
		mayTakePass()
	}

	var tookPass []*member
	for _, other := range earlier[:batchStart(len(earlier), enough)] {
		if <-other.done; other.tookPass {
			tookPass = append(tookPass, other)
		}
	}
	var follows bool
	if m.after, follows = of.follow(before, tookPass, enough); !follows {
		m.after, m.tookPass = takePass(isFirst), true
	}
	m.after = m.after.after(before)
	return m.after
}

// batchStart is where the batch of the nth member begins. A batch takes the pass side by side, and the next is twice its size.
func batchStart(n, firstSize int) (start int) {
	for size := firstSize; start+size <= n; size *= 2 {
		start += size
	}
	return start
}

// doubt returns the group of a judgement, and how many of it must agree before the rest are believed. That is 0 if it is final.
// A step that ends in mid-reconcile looks like one that a failed dial cut short, or that built nothing, so those are doubted too.
func (t *task) doubt(j judgement) (key string, enough int) {
	switch v := j.violation; {
	case j.lost, j.isLive && v == nil: // a live step does not end while the application is at work
		return "", 0
	case v != nil:
		key = t.plan.idOf(v, v.Symptom)
		switch {
		case v.Once:
		case j.late: // a predicate may drop edits of the metadata alone
			key += fmt.Sprint(finding.IsMetadata(t.c.Field))
		case v.AnyField:
			key += t.c.About
		default:
			key += t.c.About + " " + t.c.Root
		}
		return key, 1
	case j.outcome == check.Blocked: // some operators do next to nothing without their application
		return "blocked", 12
	case j.outcome == check.Inconclusive:
		reason, _, _ := strings.Cut(j.reason, ":")
		return reason, 2
	case j.outcome == check.Refused && len(j.waived) > 0:
		return j.waived[0].Name, 2
	case j.outcome == check.Pass && j.vanished != nil:
		return "vanished", 3
	}
	return "", 0
}

// follow returns what a case may take from those of its group that took the pass.
func (t *task) follow(before judgement, others []*member, enough int) (judgement, bool) {
	own, _ := t.doubt(before)
	ends := map[string]int{}
	for _, other := range others {
		end, _ := t.doubt(other.after)
		if other.after.lost {
			continue
		}
		if ends[end]++; end == own && ends[end] == enough {
			return before, true
		}
	}
	for _, other := range others {
		if before.violation == nil || other.after.lost {
			continue
		}
		end, _ := t.doubt(other.after)
		// An error that comes to nothing says nothing of the next. Other values of one field do end alike, and so do warnings.
		sameField := t.c.Field != "" && other.field == t.c.Field && other.before.violation.Message == before.violation.Message && other.after.outcome > check.Pass
		if sameField || before.violation.Severity == check.Warning && ends[end] >= enoughWarnings {
			followed := other.after
			followed.effect, followed.proof, followed.waived = before.effect, nil, slices.Clone(followed.waived)
			for i := range followed.waived {
				if other.field != t.c.Field {
					followed.waived[i].Evidence += " (as was shown for " + cmp.Or(other.field, "another case") + ")"
				}
			}
			return followed, true
		}
	}
	return judgement{}, false
}
