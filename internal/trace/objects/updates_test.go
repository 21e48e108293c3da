package objects_test

import (
	"testing"

	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/objects"
	"github.com/seatrial/seatrial/internal/trace/tracetest"
)

func TestAnUpdateIsComparedWithTheVersionJustBefore(t *testing.T) {
	version := func(writer trace.Client, body string) trace.Version {
		return trace.Version{Ref: tracetest.RefTo("Service web"), Writer: writer, Object: tracetest.JSON(tracetest.Object("Service web", body))}
	}
	const made, tampered = "spec: {type: ClusterIP}", "spec: {type: NodePort}"
	for _, test := range []struct {
		name, written string
		ofContent     bool
	}{
		{"a repair", made, true},
		{"a label", "metadata: {labels: {a: b}}, " + tampered, false},
		{"a deletion", "metadata: {deletionTimestamp: '2020-01-01T00:00:00Z'}, " + tampered, true},
	} {
		t.Run(test.name, func(t *testing.T) {
			updates := objects.Updates(&trace.Trace{Steps: []trace.Step{
				{Versions: []trace.Version{version(trace.Operator, made)}},
				{Versions: []trace.Version{version(trace.User, tampered), version(trace.Operator, test.written)}},
			}}, 1)
			if len(updates) != 1 || updates[0].OfContent != test.ofContent {
				t.Errorf("got %+v", updates)
			}
		})
	}
}
