package campaign

import (
	"context"
	"testing"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/trial"
)

type countingWorlds int

func (n *countingWorlds) Record(context.Context, trial.Order) *trial.Recording {
	*n++
	return &trial.Recording{}
}

func (*countingWorlds) Size() int { return 1 }

func TestSamplesShareNoRecording(t *testing.T) {
	var runs countingWorlds
	s := newStore()
	s.worlds = &runs
	for _, name := range []string{"a", "b", "a"} {
		s.shared(t.Context(), &subject{Subject: check.Subject{Ref: trial.Ref{Name: name}}}, trial.Case{{Verb: trial.Prod}})
	}
	if runs != 2 {
		t.Errorf("%d runs, want one for each sample", runs)
	}
}
