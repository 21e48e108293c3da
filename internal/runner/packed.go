package runner

import (
	"bytes"
	"encoding/gob"
	"sync"
	"weak"

	"github.com/klauspost/compress/s2"

	"github.com/seatrial/seatrial/internal/trace"
)

// A packedTrace takes a twentieth of the memory.
type packedTrace []byte

func pack(t *trace.Trace) packedTrace {
	var encoded bytes.Buffer
	_ = gob.NewEncoder(&encoded).Encode(t) // unpack reports what is missing
	return bytes.Clone(s2.Encode(nil, encoded.Bytes()))
}

func (p packedTrace) unpack() *trace.Trace {
	t := &trace.Trace{}
	encoded, err := s2.Decode(nil, p)
	if err == nil {
		err = gob.NewDecoder(bytes.NewReader(encoded)).Decode(t)
	}
	if err != nil {
		return lostTrace("the trace was lost: " + err.Error())
	}
	return t
}

func lostTrace(why string) *trace.Trace { return &trace.Trace{Broken: why, Lost: true} }

// A keptTrace is made once, and kept packed.
type keptTrace struct {
	mu     sync.Mutex
	packed packedTrace
	// unpacked saves the work for the next check that judges the same case. No check changes a trace.
	unpacked weak.Pointer[trace.Trace]
}

func (k *keptTrace) get(obtain func() *trace.Trace) *trace.Trace {
	k.mu.Lock()
	defer k.mu.Unlock()
	t := k.unpacked.Value()
	if k.packed == nil {
		t = obtain()
		k.packed = pack(t)
	} else if t == nil {
		t = k.packed.unpack()
	}
	k.unpacked = weak.Make(t)
	return t
}
