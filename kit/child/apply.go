package child

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// attempts bounds how often one call reads a child again after losing a race.
const attempts = 5

var errReplaced = errors.New("it was deleted or replaced meanwhile")

// retryRaces calls try again when someone else wrote first.
func retryRaces(try func() error) (err error) {
	for range attempts {
		if err = try(); !apierrors.IsConflict(err) && !errors.Is(err, errReplaced) {
			break
		}
	}
	return err
}

// converge brings one child to its wanted state.
func (p *pass) converge(ctx context.Context, w *wish) (change Change, err error) {
	err = retryRaces(func() error {
		change, err = p.attempt(ctx, w)
		return err
	})
	if err != nil && !isRefusal(err) { // a refusal names the child already
		err = fmt.Errorf("%s: %w", w.ref, err)
	}
	return change, err
}

func (p *pass) attempt(ctx context.Context, w *wish) (Change, error) {
	live, err := p.read(ctx, w.ref, w.sum)
	if err != nil {
		return Change{}, err
	}
	if live == nil {
		return p.create(ctx, w, w.body.DeepCopy(), Created)
	}
	switch standing, holder := p.standingOf(live, p.owner); {
	case standing == theirs:
		p.blocked = append(p.blocked, w.ref)
		return Change{}, &NotOwnedError{Kind: w.kind.Kind, Key: w.key, Holder: holder}
	case standing == bequeathed || live.GetDeletionTimestamp() != nil:
		return p.wait(w), nil
	}
	if err := p.detach(ctx, w.ref, live); err != nil {
		return Change{}, err
	}
	current := note{version: live.GetResourceVersion(), sum: w.sum}
	if p.notes[w.ref] == current {
		return w.change(Unchanged, live), nil
	}
	have, err := runtime.DefaultUnstructuredConverter.ToUnstructured(live)
	if err != nil {
		return Change{}, err
	}
	if p.atRest(w, live, have) {
		p.notes[w.ref] = current
		return w.change(Unchanged, live), nil
	}
	if err := p.confirmOwner(ctx, w.ref, live); err != nil {
		return Change{}, err
	}
	if scalesDown(w, have) { // claims may go with the pods
		if err := p.confirmSpec(ctx); err != nil {
			return Change{}, err
		}
	}
	change, err := p.update(ctx, w, live, have)
	if _, immutable := errors.AsType[*ImmutableError](err); immutable && w.recreate {
		return p.recreate(ctx, w, live, have, err)
	}
	return change, err
}

func scalesDown(w *wish, have map[string]any) bool {
	wanted, isSet, _ := unstructured.NestedInt64(w.body.Object, "spec", "replicas")
	running, _, _ := unstructured.NestedInt64(have, "spec", "replicas")
	return isSet && wanted < running
}

func (p *pass) wait(w *wish) Change {
	p.blocked = append(p.blocked, w.ref)
	return w.change(Waiting, nil)
}

func (p *pass) create(ctx context.Context, w *wish, body *unstructured.Unstructured, action Action) (Change, error) {
	// Apply has no create-only mode, and a stranger may take the name at any moment.
	// But the API server ignores a resourceVersion when it creates, and answers a
	// wrong one with a conflict when it updates.
	body.SetResourceVersion("1")
	obj, err := p.apply(ctx, w, body)
	if err != nil {
		return Change{}, err
	}
	return w.change(action, obj), nil
}

func (p *pass) update(ctx context.Context, w *wish, live client.Object, have map[string]any) (Change, error) {
	if staysHeadless(w, have) {
		return Change{}, p.immutableIfValid(ctx, w, have, []string{"spec.clusterIP"}, nil)
	}
	before, adopting := live.GetResourceVersion(), !p.hasApplied(live)
	if err := p.claim(ctx, w, live, have); err != nil {
		return Change{}, err
	}
	// The UID keeps us off a namesake. A resourceVersion would also conflict with
	// every status update, so it is sent only where ownership was judged by marks
	// that are not ours yet.
	body := w.body.DeepCopy()
	body.SetUID(live.GetUID())
	if adopting {
		body.SetResourceVersion(live.GetResourceVersion())
	}
	obj, err := p.apply(ctx, w, body)
	switch fields := rejectedFields(err); {
	case slices.Contains(fields, "metadata.uid"):
		return Change{}, errReplaced
	case forbidsChange(err):
		return Change{}, p.immutableIfValid(ctx, w, have, fields, err)
	case err != nil:
		return Change{}, err
	case adopting:
		return w.change(Adopted, obj), nil
	case obj.GetResourceVersion() == before:
		return w.change(Unchanged, obj), nil
	}
	return w.change(Updated, obj), nil
}

func (p *pass) apply(ctx context.Context, w *wish, body *unstructured.Unstructured) (client.Object, error) {
	p.notes[w.ref] = note{}
	err := p.cluster.GetClient().Apply(ctx, client.ApplyConfigurationFromUnstructured(body), client.FieldOwner(p.manager()), client.ForceOwnership)
	if err != nil {
		return nil, err
	}
	p.notes[w.ref] = note{version: body.GetResourceVersion(), sum: w.sum}
	return w.kind.from(body)
}

// patch sends a merge patch, and refreshes live.
func (p *pass) patch(ctx context.Context, r ref, live client.Object, patch []byte) error {
	p.notes[r] = note{}
	err := p.cluster.GetClient().Patch(ctx, live, client.RawPatch(types.MergePatchType, patch), client.FieldOwner(p.manager()))
	if apierrors.IsNotFound(err) {
		return errReplaced
	}
	return err
}

// immutableIfValid tells a change that cannot be made from a child that is wrong in
// itself. It asks: a create is validated before its name is found to be taken.
func (p *pass) immutableIfValid(ctx context.Context, w *wish, have map[string]any, fields []string, rejection error) error {
	probe := w.body.DeepCopy()
	if w.kind.GroupKind() == serviceKind {
		dropAllocated(object(probe.Object["spec"]), object(have["spec"]))
	}
	err := p.cluster.GetClient().Create(ctx, probe, client.DryRunAll, client.FieldOwner(p.manager()))
	switch {
	case apierrors.IsAlreadyExists(err):
		return &ImmutableError{Kind: w.kind.Kind, Key: w.key, Fields: fields, cause: rejection}
	case err == nil:
		return errReplaced
	}
	return err
}

// dropAllocated takes from a Service's spec the ports and addresses that the live one
// holds, on which a dry run would collide. Any that could be wrong stay to be judged.
func dropAllocated(spec, live map[string]any) {
	held := append([]any{live["healthCheckNodePort"]}, list(live["clusterIPs"])...)
	for _, port := range list(live["ports"]) {
		held = append(held, lookup(port, "nodePort"))
	}
	foreign := func(v any) bool {
		return v != nil && !slices.ContainsFunc(held, func(h any) bool { return fmt.Sprint(h) == fmt.Sprint(v) })
	}
	balanced := spec["type"] == "LoadBalancer"
	for _, port := range list(spec["ports"]) {
		if (balanced || spec["type"] == "NodePort") && !foreign(lookup(port, "nodePort")) {
			delete(object(port), "nodePort")
		}
	}
	if balanced && spec["externalTrafficPolicy"] == "Local" && !foreign(spec["healthCheckNodePort"]) {
		delete(spec, "healthCheckNodePort")
	}
	addresses := append([]any{spec["clusterIP"]}, list(spec["clusterIPs"])...)
	if spec["type"] != "ExternalName" && live["clusterIP"] != "None" && !slices.ContainsFunc(addresses, foreign) {
		delete(spec, "clusterIP")
		delete(spec, "clusterIPs")
	}
}

// forbidsChange sets apart an update that may be invalid only with someone else's
// field merged in, which the dry run lacks. "cannot change" is said of a roleRef.
func forbidsChange(err error) bool {
	return slices.ContainsFunc(causes(err), func(cause metav1.StatusCause) bool {
		says := func(words string) bool { return strings.Contains(strings.ToLower(cause.Message), words) }
		return cause.Type == metav1.CauseTypeForbidden || says("immutable") || says("may not change") || says("cannot change")
	})
}

func causes(err error) []metav1.StatusCause {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || !apierrors.IsInvalid(err) || status.ErrStatus.Details == nil {
		return nil
	}
	return status.ErrStatus.Details.Causes
}

func rejectedFields(err error) []string {
	var fields []string
	for _, cause := range causes(err) {
		if !slices.Contains(fields, cause.Field) {
			fields = append(fields, cause.Field)
		}
	}
	return fields
}

// staysHeadless catches the one immutable field that is not rejected: an update that
// leaves out a Service's clusterIP silently gets the old one.
func staysHeadless(w *wish, have map[string]any) bool {
	want := w.body.Object
	return w.kind.GroupKind() == serviceKind && lookup(have, "spec", "clusterIP") == "None" &&
		lookup(want, "spec", "clusterIP") == nil && lookup(want, "spec", "clusterIPs") == nil &&
		lookup(want, "spec", "type") != "ExternalName"
}

func (p *pass) recreate(ctx context.Context, w *wish, old client.Object, have map[string]any, refusal error) (Change, error) {
	if kept, option := p.options.keeps(w.kind.GroupKind()); kept {
		return Change{}, fmt.Errorf("%w, and is not recreated without Options.%s, since its data would be lost", refusal, option)
	}
	body := w.body.DeepCopy()
	keep, err := p.keepsReplicas(ctx, w, have)
	if err == nil && keep {
		err = unstructured.SetNestedField(body.Object, lookup(have, "spec", "replicas"), "spec", "replicas")
	}
	if err != nil {
		return Change{}, err
	}
	if err := p.delete(ctx, w.ref, old); client.IgnoreNotFound(err) != nil {
		return Change{}, err
	}
	switch lingering, err := p.read(ctx, w.ref, w.sum); {
	case err != nil:
		return Change{}, err
	case lingering != nil:
		return p.wait(w), nil
	}
	return p.create(ctx, w, body, Recreated)
}

// delete removes exactly the version that was judged. It fails with NotFound if only the cache still had it.
func (p *pass) delete(ctx context.Context, r ref, obj client.Object) error {
	if err := p.confirmSpec(ctx); err != nil {
		return err
	}
	err := p.cluster.GetClient().Delete(ctx, obj,
		client.Preconditions{UID: new(obj.GetUID()), ResourceVersion: new(obj.GetResourceVersion())},
		client.PropagationPolicy(metav1.DeletePropagationBackground)) // a Job would orphan its pods
	p.notes[r] = note{deleted: client.IgnoreNotFound(err) == nil}
	return err
}
