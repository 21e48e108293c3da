package campaign

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/gob"
	"encoding/json"
	"maps"
	"slices"
	"sync"

	"github.com/klauspost/compress/s2"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/secret"
	"github.com/seatrial/seatrial/internal/trial"
)

type caseKey [sha256.Size]byte

func keyOf(data any) caseKey {
	encoded, _ := json.Marshal(data) // cases are made to be stored as JSON
	return sha256.Sum256(encoded)
}

func keyOfCase(resource trial.Ref, steps trial.Case) caseKey { return keyOf([]any{resource, steps}) }

// A store runs each quick case once. The create with which one case begins is
// the reference of another, so it also serves a case from any that begins like it.
type store struct {
	worlds Worlds
	// outlast may replace a recording that ended too soon.
	outlast  func(context.Context, order, *trial.Recording) *trial.Recording
	recorded func(trial.Order, *trial.Recording)

	mu      sync.Mutex
	entries map[caseKey]*entry
	sequels sequels
	past    []pastOrder
	spent   Spent
	secrets secrets
	// lent are the permissions that the operator's role lacks. If lends is set, they grow as cases show more.
	lent  []string
	lends bool
}

type entry struct {
	order
	once sync.Once
	// begun is set once it is on its way. If that is as another's sequel, asSequel gets the chain up to its edit.
	begun    bool
	asSequel chan *trial.Recording
	// packed is the recording, in a twentieth of the memory.
	packed []byte
}

func newStore() *store {
	return &store{entries: map[caseKey]*entry{}, sequels: sequels{waiting: map[caseKey][]*entry{}}, secrets: secrets{Set: secret.NewSet()}}
}

// expect announces a case that will be asked for, and returns its entry.
func (s *store) expect(of *subject, steps trial.Case) *entry {
	order := of.order(steps, of.quick)
	keys := make([]caseKey, len(order.Case))
	for i := range keys {
		keys[i] = keyOfCase(order.Resource, order.Case[:i+1])
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	e := &entry{order: order}
	for i, key := range keys {
		// Before an upgrade, another operator is at work.
		if s.entries[key] == nil && (i == len(keys)-1 || !order.Case.Upgrades()) {
			s.entries[key] = e
		}
	}
	known := s.entries[keys[len(keys)-1]]
	if known == e && s.entries[keys[0]] != e && isPlainEdit(steps) {
		s.sequels.waiting[keys[0]] = append(s.sequels.waiting[keys[0]], e)
	}
	return known
}

func (s *store) shared(ctx context.Context, of *subject, steps trial.Case) *trial.Recording {
	e := s.expect(of, steps)
	var recording *trial.Recording
	e.once.Do(func() {
		recording = s.record(ctx, of, e)
		var encoded bytes.Buffer
		if gob.NewEncoder(&encoded).Encode(recording) == nil {
			e.packed = bytes.Clone(s2.Encode(nil, encoded.Bytes()))
		}
	})
	if recording == nil {
		recording = unpack(e.packed)
	}
	if recording.Broken != "" && len(e.steps) > len(steps) { // a later step may be to blame
		return s.anew(ctx, of.order(steps, of.quick))
	}
	return recording.Until(len(steps))
}

// seen returns the cases of a sample that were run. None may be running.
func (s *store) seen(sample trial.Ref) check.Seen {
	s.mu.Lock()
	defer s.mu.Unlock()
	var entries []*entry
	for _, key := range slices.SortedFunc(maps.Keys(s.entries), func(a, b caseKey) int { return bytes.Compare(a[:], b[:]) }) {
		if e := s.entries[key]; e.Resource == sample && e.packed != nil && len(e.steps[0].Objects) > 0 && !slices.Contains(entries, e) {
			entries = append(entries, e)
		}
	}
	slices.SortStableFunc(entries, func(a, b *entry) int { return cmp.Compare(effort(a.steps), effort(b.steps)) })
	return func(yield func(trial.Case, *trial.Recording) bool) {
		for _, e := range entries {
			if !yield(e.steps, unpack(e.packed)) {
				return
			}
		}
	}
}

// effort ranks cases by how hard they are to follow, and to repeat.
func effort(steps trial.Case) (n int) {
	const disturbance = 10
	for _, step := range steps {
		if n++; step.Fault != nil || step.Verb == trial.Upgrade {
			n += disturbance
		}
	}
	return n
}

func unpack(packed []byte) *trial.Recording {
	recording := &trial.Recording{}
	encoded, err := s2.Decode(nil, packed)
	if err == nil {
		err = gob.NewDecoder(bytes.NewReader(encoded)).Decode(recording)
	}
	if err != nil {
		recording.Broken, recording.Lost = "the recording was lost: "+err.Error(), true
	}
	return recording
}

// anew runs a case, and once more if its recording is broken. The pool has done so for one that is lost.
func (s *store) anew(ctx context.Context, order order) *trial.Recording {
	recording := s.once(ctx, order)
	if recording.Broken != "" && !recording.Lost && !order.chained && !order.steps[0].OwnRole && !order.steps[len(order.steps)-1].AwaitAnswer {
		recording = s.once(ctx, order)
	}
	if s.outlast != nil {
		return s.outlast(ctx, order, recording)
	}
	return recording
}

func (s *store) once(ctx context.Context, order order) *trial.Recording {
	order.Serial = s.number(order)
	ownRole := order.Case[0].OwnRole
	if !ownRole {
		order.Lent = s.loans()
	}
	recording := s.worlds.Record(ctx, order.Order)
	s.secrets.learn(order.Order, recording)
	s.mu.Lock()
	if order.Pace.NewProcess {
		s.spent.Confirming += recording.Took
	} else {
		s.spent.Settling += recording.Asleep
	}
	for _, step := range recording.Steps {
		s.spent.Busy += step.Busy
	}
	s.mu.Unlock()
	if s.recorded != nil {
		s.recorded(order.Order, recording)
	}
	if s.lends && !ownRole && s.lend(order.Order, check.Needed(order.Case, recording)) {
		return s.once(ctx, order)
	}
	s.noteOutages(order, recording)
	return recording
}

func (s *store) loans() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.lent
}

// lend reports whether an order lacked any of the permissions, which all later ones get.
func (s *store) lend(order trial.Order, needed []string) (lacked bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lent = slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.lent, needed))))
	return slices.ContainsFunc(needed, func(permission string) bool { return !slices.Contains(order.Lent, permission) })
}
