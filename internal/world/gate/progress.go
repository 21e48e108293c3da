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
	// Changes counts the news that are the operator's writes.
	Changes int
	// Requests counts the operator's, new or not.
	Requests int
	// Looping is set if the operator has only repeated itself for some time.
	Looping bool
}

// Activity is cheap enough to poll.
func (g *Gate) Activity() Activity {
	g.mu.Lock()
	defer g.mu.Unlock()
	activity := g.progress.Activity
	activity.Open = g.open
	return activity
}

const (
	// A reconcile may well ask the same thing twice. The third time is a retry or a loop.
	freshRepeats = 2
	// Writes to one object stop being news even if each differs, as with a counter.
	freshWrites = 40
)

// progress tells new activity from repetition. An operator that retries a
// failed dial for ever, or stamps the time into its status, never falls silent.
type progress struct {
	Activity
	repeats map[string]int // of each request since the last change
	writes  map[trial.Ref]int
	last    map[trial.Ref]uint64
}

func (p *progress) reset() {
	*p = progress{repeats: map[string]int{}, writes: map[trial.Ref]int{}, last: map[trial.Ref]uint64{}}
}

func (p *progress) request(r trial.Request) {
	retriedByCache := r.Code == http.StatusForbidden && !r.Writes() && r.Name == ""
	if r.Resource == "leases" || r.Resource == "events" || retriedByCache {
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
	clock    = regexp.MustCompile(`\d\d:\d\d:\d\d(\.\d+)?|"resourceVersion":"\d+"`)
)

func (p *progress) version(v trial.Version) {
	if trial.IsChatter(v.Ref.Kind) {
		return
	}
	if v.Writer == trial.Operator {
		content := maphash.Bytes(hashSeed, clock.ReplaceAll(v.Object, nil))
		heartbeat := !v.Deleted && p.last[v.Ref] == content
		p.last[v.Ref] = content
		p.writes[v.Ref]++
		if heartbeat || p.writes[v.Ref] > freshWrites {
			return
		}
		p.Changes++
	}
	p.News++
	p.Looping = false
	clear(p.repeats)
}
