package intercept

import (
	"hash/maphash"
	"net/http"
	"regexp"
	"time"

	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
)

// Activity tells whether a step is still making progress.
type Activity struct {
	// Open counts the requests being served, watches and held ones aside.
	Open int
	// Progress counts the requests and versions of this step that are not mere repetitions.
	Progress int
	// Writes counts those of them that are the operator's writes, and Changes the
	// writes that did more than change a number in a status.
	Writes, Changes int
	// News counts the writes that left an object as it has not been in this step.
	News int
	// Objects counts the objects that the operator has written.
	Objects int
	// Requests counts the operator's requests, repeated or not.
	Requests int
	// Looping is set while the operator repeats a request with no change in between.
	Looping bool
	// Endless is set once waiting will not help: it keeps recreating one object, or keeps changing one that a controller then acts on.
	Endless bool
	// Syncing is set while the operator may be asleep until an informer that it has just started has synced.
	Syncing bool
}

// cacheSyncPoll is the interval of client-go's WaitForCacheSync. A cached client calls that in the middle of a reconcile, at its first read of a kind.
const cacheSyncPoll = 100 * time.Millisecond

// Activity is cheap enough to poll.
func (ic *Interceptor) Activity() Activity {
	ic.mu.Lock()
	defer ic.mu.Unlock()
	activity := ic.progress.Activity
	activity.Open, activity.Objects = ic.open, len(ic.progress.objects)
	activity.Syncing = time.Since(ic.informerStarted) < cacheSyncPoll
	return activity
}

const (
	// A reconcile may well ask the same thing twice. The third time is a retry or a loop.
	maxRepeats = 2
	// After this many, writes to one object no longer count as progress, even if each differs.
	maxWrites = 40
	// A tick is a write that only changes numbers in a status. That may be a progress counter, or an endless heartbeat.
	maxTicks   = 5
	maxCreates = 10
	// A round is a change of an object beyond maxWrites, and another writer's answer on that object, such as a status.
	maxRounds = 20
)

// progress tells new activity from repetition. An operator that retries a
// failed dial for ever, or stamps the time into its status, never falls silent.
type progress struct {
	Activity
	repeats map[string]int // of each request since the last change
	objects map[scenario.Ref]written
	// contents has the hash of each version that the operator has written.
	contents map[uint64]bool
}

// written is what the operator has done to one object.
type written struct {
	// changes counts the writes that changed more than the status or a timestamp.
	writes, changes, ticks, creates int
	rounds                          int
	inRound                         bool
	// Hashes of the last version: without its timestamps, and without any number.
	content, withoutNumbers uint64
}

func (p *progress) reset() {
	*p = progress{repeats: map[string]int{}, objects: map[scenario.Ref]written{}, contents: map[uint64]bool{}}
}

func (p *progress) request(r trace.Request) {
	retriedByCache := r.Code == http.StatusForbidden && !r.Writes() && r.Name == ""
	if r.IsChatter() || retriedByCache {
		return
	}
	p.Requests++
	target := r.Target()
	p.repeats[target]++
	p.Looping = p.repeats[target] > maxRepeats
	if !p.Looping {
		p.Progress++
	}
}

var (
	hashSeed = maphash.MakeSeed()
	clock    = regexp.MustCompile(`\d\d:\d\d:\d\d(\.\d+)?|\d{10,}|"resourceVersion":"\d+"`)
	number   = regexp.MustCompile(`\d+`)
)

func (p *progress) version(v trace.Version) {
	if trace.IsChatter(v.Ref.Kind) {
		return
	}
	if v.Writer == trace.Operator {
		last := p.objects[v.Ref]
		withoutTimes := clock.ReplaceAll(v.Object, nil)
		now := written{writes: last.writes + 1, changes: last.changes, rounds: last.rounds, inRound: last.inRound, content: maphash.Bytes(hashSeed, withoutTimes)}
		if now.creates = last.creates; v.Created {
			now.creates++
			p.Endless = p.Endless || now.creates >= maxCreates
		}
		if v.Status {
			if now.withoutNumbers = maphash.Bytes(hashSeed, number.ReplaceAll(withoutTimes, nil)); now.withoutNumbers == last.withoutNumbers {
				now.ticks = last.ticks + 1
			}
		}
		if !v.Status && now.content != last.content {
			now.changes++
			now.inRound = now.changes > maxWrites
		}
		p.objects[v.Ref] = now
		if !v.Deleted && now.content == last.content || now.writes > maxWrites || now.ticks > maxTicks {
			return
		}
		if v.Deleted || !p.contents[now.content] {
			p.News, p.contents[now.content] = p.News+1, true
		}
		if p.Writes++; now.ticks == 0 {
			p.Changes++
		}
	} else if object := p.objects[v.Ref]; object.inRound {
		object.rounds, object.inRound = object.rounds+1, false
		p.objects[v.Ref], p.Endless = object, p.Endless || object.rounds >= maxRounds
	}
	p.Progress++
	p.Looping = false
	clear(p.repeats)
}
