package testenv

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/seatrial/seatrial/internal/testenv/certmanager"
	"github.com/seatrial/seatrial/internal/testenv/standin"
	"github.com/seatrial/seatrial/internal/trace"
)

// installStandIns gives the cluster the kinds of other projects that these manifests may use.
func (tc *testCluster) installStandIns(ctx context.Context, manifests []json.RawMessage) error {
	var crds []json.RawMessage
	for _, group := range standin.Needed(manifests) {
		crds = append(crds, group.CRDs()...)
	}
	if err := tc.install(ctx, crds, definitions); err != nil {
		return fmt.Errorf("standing in for other projects' kinds: %w", err)
	}
	tc.WhenNeeded(func(v trace.Version) bool { return v.Ref.GroupKind().Group == standin.CertManager }, func() error {
		return certmanager.Start(ctx, tc.Config("cert-manager"), tc.Informers, tc.Authority)
	})
	return nil
}

// missingGroups are the API groups that the operator has asked for, and that the cluster does not serve.
func (tc *testCluster) missingGroups() []string {
	return slices.DeleteFunc(tc.interceptor.GroupsNotFound(), func(group string) bool {
		if known, asked := tc.servedGroups[group]; asked {
			return known
		}
		served := tc.client.Discovery().RESTClient().Get().AbsPath("/apis", group).Do(context.Background()).Error() == nil
		tc.servedGroups[group] = served
		return served
	})
}
