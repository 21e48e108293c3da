package campaign

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/gob"
	"encoding/json"
	"sync"
	"time"

	"github.com/klauspost/compress/s2"

	"github.com/seatrial/seatrial/internal/trial"
)

type caseKey [sha256.Size]byte

func keyOf(data any) caseKey {
	encoded, _ := json.Marshal(data) // cases are made to be stored as JSON
	return sha256.Sum256(encoded)
}

// A store runs each quick case once. The create with which one case begins is
// the reference of another, so it also serves a case from any that begins like it.
type store struct {
	worlds Worlds
	// outlast may replace a recording that ended too soon.
	outlast  func(context.Context, trial.Order, *trial.Recording) *trial.Recording
	recorded func(trial.Order, *trial.Recording)

	mu      sync.Mutex
	entries map[caseKey]*entry
	busy    time.Duration
	secrets secrets
}

type entry struct {
	order trial.Order
	once  sync.Once
	// packed is the recording, in a twentieth of the memory.
	packed []byte
}

func newStore() *store {
	return &store{entries: map[caseKey]*entry{}, secrets: secrets{}}
}

// expect announces a case that will be asked for, and returns its entry.
func (s *store) expect(order trial.Order) *entry {
	keys := make([]caseKey, len(order.Case))
	for i := range keys {
		keys[i] = keyOf([]any{order.Resource, order.Case[:i+1]})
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
	return s.entries[keys[len(keys)-1]]
}

func (s *store) shared(ctx context.Context, order trial.Order) *trial.Recording {
	e := s.expect(order)
	var recording *trial.Recording
	e.once.Do(func() {
		recording = s.anew(ctx, e.order)
		var encoded bytes.Buffer
		if gob.NewEncoder(&encoded).Encode(recording) == nil {
			e.packed = bytes.Clone(s2.Encode(nil, encoded.Bytes()))
		}
	})
	if recording == nil {
		recording = unpack(e.packed)
	}
	if recording.Broken != "" && len(e.order.Case) > len(order.Case) { // a later step may be to blame
		return s.anew(ctx, order)
	}
	return recording.Until(len(order.Case))
}

func unpack(packed []byte) *trial.Recording {
	recording := &trial.Recording{}
	encoded, err := s2.Decode(nil, packed)
	if err == nil {
		err = gob.NewDecoder(bytes.NewReader(encoded)).Decode(recording)
	}
	if err != nil {
		recording.Broken = "the recording was lost: " + err.Error()
	}
	return recording
}

func (s *store) anew(ctx context.Context, order trial.Order) *trial.Recording {
	recording := s.worlds.Record(ctx, order)
	s.mu.Lock()
	for _, step := range recording.Steps {
		s.busy += step.Busy
		for _, version := range step.Versions {
			if version.Ref.Kind == "Secret" {
				s.secrets.add(version.Object)
			}
		}
	}
	s.mu.Unlock()
	if s.recorded != nil {
		s.recorded(order, recording)
	}
	if s.outlast != nil {
		return s.outlast(ctx, order, recording)
	}
	return recording
}
