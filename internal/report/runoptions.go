package report

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/campaign"
	"github.com/seatrial/seatrial/internal/cases"
)

// RunOptions are the seed and the pace of the run that made a finding.
type RunOptions struct {
	Seed uint64 `json:"seed"`
	Deep bool   `json:"deep,omitempty"`
	// Quiet is --quiet, and Patience the silence that ended each step of the confirmation.
	Quiet    metav1.Duration `json:"quiet,omitzero"`
	Patience metav1.Duration `json:"patience,omitzero"`
}

func runOptionsOf(o campaign.Options) RunOptions {
	return RunOptions{o.Cases.Seed, o.Cases.Deep, metav1.Duration{Duration: o.Quiet}, metav1.Duration{Duration: o.Patience}}
}

// Options are those to replay with. A file of version 1 has none, and gets the defaults of a run.
func (f FindingFile) Options() campaign.Options {
	run := f.Run
	if run == (RunOptions{}) {
		run.Seed = cases.DefaultSeed
	}
	return campaign.Options{Cases: cases.Options{Seed: run.Seed, Deep: run.Deep}, Quiet: run.Quiet.Duration, Patience: run.Patience.Duration, Lent: f.Lent}
}
