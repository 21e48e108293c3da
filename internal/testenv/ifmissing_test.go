package testenv

import (
	"fmt"
	"slices"
	"testing"

	"github.com/seatrial/seatrial/internal/trace"
)

func testIfMissing(t *testing.T, record recorder) {
	step := startScript("writes", `{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {selector: {matchLabels: {app: db}},
  template: {metadata: {labels: {app: db}}, spec: {serviceAccountName: looked-up, containers: [{name: db, image: db}]}}}}`)
	step.IfMissing = documents(`{apiVersion: v1, kind: Secret, metadata: {name: done}}`, `{apiVersion: v1, kind: ServiceAccount, metadata: {name: looked-up}}`)
	var got []string
	for _, version := range record(t, 0, step)[0].Versions {
		if version.Created && slices.Contains([]string{"done", "looked-up", "db-0"}, version.Ref.Name) {
			got = append(got, fmt.Sprintf("%s, by the operator: %t", version.Ref, version.Writer == trace.Operator))
		}
	}
	expectLines(t, got, "Secret done, by the operator: true", "ServiceAccount looked-up, by the operator: false", "Pod db-0, by the operator: false")
}
