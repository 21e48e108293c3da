package gate

import (
	"hash/maphash"
	"net/http"
	"regexp"

	"github.com/seatrial/seatrial/internal/trial"
)

// Activity is the gate's view of whether a step is still going somewhere.
type Activity struct {
	// Open counts the requests being served, watches and held ones aside.
	Open int
	// News grows with everything that has not happened before in this step.
	News int
	// Writes counts the news that are the operator's writes, and Changes those
	// that did more than move a number in a status.
	Writes, Changes int
	// Objects counts those that the operator has written.
	Objects int
	// Requests counts the operator's, new or not.
	Requests int
	// Looping is set if the operator has only repeated itself for some time.
	Looping bool
	// Thrashing is set once it has made one object anew so often that waiting will not help.
	Thrashing bool
}

// Activity is cheap enough to poll.
func (g *Gate) Activity() Activity {
	g.mu.Lock()
	defer g.mu.Unlock()
	activity := g.progress.Activity
	activity.Open, activity.Objects = g.open, len(g.progress.objects)
	return activity
}

const (
	// A reconcile may well ask the same thing twice. The third time is a retry or a loop.
	freshRepeats = 2
	// Writes to one object stop being news even if each differs.
	freshWrites = 40
	// A number in a status may count the steps of some work, or beat for ever.
	freshTicks = 5
	mostLives  = 10
)

// progress tells new activity from repetition. An operator that retries a
// failed dial for ever, or stamps the time into its status, never falls silent.
type progress struct {
	Activity
	repeats map[string]int // of each request since the last change
	objects map[trial.Ref]written
}

// written is what the operator has done to one object.
type written struct {
	writes, ticks, lives int
	// Hashes of the last version: without its times, and without any number.
	content, words uint64
}

func (p *progress) reset() {
	*p = progress{repeats: map[string]int{}, objects: map[trial.Ref]written{}}
}

func (p *progress) request(r trial.Request) {
	retriedByCache := r.Code == http.StatusForbidden && !r.Writes() && r.Name == ""
	if r.IsChatter() || retriedByCache {
		return
	}
	p.Requests++
	target := r.Target()
	p.repeats[target]++
	p.Looping = p.repeats[target] > freshRepeats
	if !p.Looping {
		p.News++
	}
}

var (
	hashSeed = maphash.MakeSeed()
	clock    = regexp.MustCompile(`\d\d:\d\d:\d\d(\.\d+)?|\d{10,}|"resourceVersion":"\d+"`)
	number   = regexp.MustCompile(`\d+`)
)

func (p *progress) version(v trial.Version) {
	if trial.IsChatter(v.Ref.Kind) {
		return
	}
	if v.Writer == trial.Operator {
		last := p.objects[v.Ref]
		timeless := clock.ReplaceAll(v.Object, nil)
		now := written{writes: last.writes + 1, content: maphash.Bytes(hashSeed, timeless)}
		if now.lives = last.lives; v.Created {
			now.lives++
			p.Thrashing = p.Thrashing || now.lives >= mostLives
		}
		if v.Status {
			if now.words = maphash.Bytes(hashSeed, number.ReplaceAll(timeless, nil)); now.words == last.words {
				now.ticks = last.ticks + 1
			}
		}
		p.objects[v.Ref] = now
		if !v.Deleted && now.content == last.content || now.writes > freshWrites || now.ticks > freshTicks {
			return
		}
		if p.Writes++; now.ticks == 0 {
			p.Changes++
		}
	}
	p.News++
	p.Looping = false
	clear(p.repeats)
}
