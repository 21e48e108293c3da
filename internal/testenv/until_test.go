package testenv

import (
	"testing"
	"time"

	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/testenv/intercept"
	"github.com/seatrial/seatrial/internal/trace"
)

func TestAWaitForAWriteThatNeverComesEndsAsSettled(t *testing.T) {
	tc := &testCluster{cluster: &cluster{interceptor: intercept.New()}}
	tc.interceptor.Begin()
	never := []scenario.Ref{{APIVersion: "v1", Kind: "ConfigMap", Name: "never"}}
	if end, _ := tc.awaitWrites(never, time.Millisecond, 50*time.Millisecond); end != trace.Settled {
		t.Errorf("got %s", end)
	}
}
