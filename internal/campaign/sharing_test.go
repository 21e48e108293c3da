package campaign

import (
	"context"
	"encoding/base64"
	"testing"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/trial"
	"github.com/seatrial/seatrial/internal/trial/trialtest"
)

func TestASecretIsMaskedHoweverItIsSpelled(t *testing.T) {
	c := campaignOf(Options{}, "tier")
	c.store.secrets.add(trialtest.JSON(trialtest.Object("Secret s", "stringData: {file: ?, odd: ?, line: ?}",
		"user=ann\npassword=hunter22\n", `pa"ss<word`, "hunter33\n")))
	for _, spelling := range []string{"hunter22", `pa\"ss\u003cword`, `pa\"ss<word`, base64.StdEncoding.EncodeToString([]byte("hunter33\n"))} {
		if got := c.Mask(spelling); got != masked {
			t.Errorf("%s is shown as %s", spelling, got)
		}
	}
}

func TestTheNameOfTheApplicationIsNoSecret(t *testing.T) {
	c := campaignOf(Options{}, "tier")
	run(t, c, func(w *world, _ trial.Pace) {
		w.Sync("Service shop-primary", "")
		w.Sync("Secret s", "stringData: {provider: example, user: exampl, host: shop-primary, password: hunter22}")
	})
	if got := c.Mask("stores.example.com shop-primary hunter22"); got != "stores.example.com shop-primary "+masked {
		t.Errorf("got %s", got)
	}
}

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
