package campaign

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/secret"
	"github.com/seatrial/seatrial/internal/trial"
	"github.com/seatrial/seatrial/internal/trial/trialtest"
)

func TestTheNameOfTheApplicationIsNoSecret(t *testing.T) {
	c := campaignOf(Options{}, "tier")
	run(t, c, func(w *world, _ trial.Pace) {
		w.Sync("Service shop-primary", "")
		w.Sync("Secret s", "stringData: {provider: example, user: exampl, host: shop-primary, password: hunter22}")
	})
	if got := c.Mask("stores.example.com shop-primary hunter22"); got != "stores.example.com shop-primary "+secret.Masked {
		t.Errorf("got %s", got)
	}
}

func TestAMadeUpValueIsNoSecret(t *testing.T) {
	found := onlyFinding(t, run(t, campaignOf(Options{}, "tier"), func(w *world, _ trial.Pace) {
		w.Sync("Secret copy", "data: {tier: ?}", fmt.Append(nil, w.Spec("tier")))
		w.PutOnce("Service web", "metadata: {labels: {tier: ?}}", w.Spec("tier"))
	}))
	if text := string(trialtest.JSON([]any{found.Steps, found.Objects})); strings.Contains(text, secret.Masked) || !strings.Contains(text, "tier-") {
		t.Errorf("the value is not shown in %s", text)
	}
}

func TestALineOfASecretIsMaskedInTheFileThatCopiesIt(t *testing.T) {
	const users = "alice wonderland\nbob builder\n"
	found := onlyFinding(t, run(t, campaignOf(Options{}, "tier"), func(w *world, _ trial.Pace) {
		w.Sync("Secret users", "data: {file: ?}", []byte(users))
		file := "mode fast\nsize large\n"
		if w.Spec("tier") != nil {
			file += users
		}
		w.PutOnce("ConfigMap c", "data: {file: ?}", file)
	}))
	if text := string(trialtest.JSON(found.Objects)); strings.Contains(text, "wonderland") || !strings.Contains(text, "[alice]") {
		t.Errorf("got %s", text)
	}
}

type progressLines struct {
	unobserved
	found func(*Finding)
}

func (p progressLines) Found(f *Finding) { p.found(f) }

// lateSecret has a Secret stand before each case, once a finding has been shown.
type lateSecret struct {
	script
	shown chan struct{}
}

func (l lateSecret) Record(ctx context.Context, order trial.Order) *trial.Recording {
	recording := l.script.Record(ctx, order)
	select {
	case <-l.shown:
		recording.Secrets = []json.RawMessage{trialtest.JSON(trialtest.Object("Secret late", "stringData: {file: 'say north is cold', pin: made-at-start}"))}
	default:
	}
	return recording
}

func TestASecretThatIsLearnedAfterItsFinding(t *testing.T) {
	type properties = map[string]apiextensionsv1.JSONSchemaProps
	spec := properties{}
	for _, name := range strings.Fields("motto a b c d e f g h i j k l m n o p") {
		spec[name] = apiextensionsv1.JSONSchemaProps{Type: "string"}
	}
	c := must(New(&project.Project{Samples: []project.Sample{{
		Ref: trialtest.Shop, Object: trialtest.Store("motto: north is cold"),
		Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", Properties: properties{"spec": {Type: "object", Properties: spec}}},
	}}}, Options{Checks: must(check.Named("panic"))}))
	worlds := lateSecret{shown: make(chan struct{}), script: func(w *world, _ trial.Pace) {
		if w.Sync("Service web", ""); len(w.All("Store")) > 0 && w.Spec("motto") == nil {
			w.Log("panic: no motto: north is cold, made-at-start")
		}
	}}
	var line string
	result := must(c.Run(t.Context(), worlds, progressLines{found: func(f *Finding) {
		line = f.Message
		close(worlds.shown)
	}}))
	if !strings.Contains(line, "no motto: (secret)") {
		t.Errorf("the progress line is %s", line)
	}
	if found := onlyFinding(t, result); !strings.HasSuffix(found.Message, "(secret), (secret)") || !strings.HasSuffix(found.Log[0], "(secret), (secret)") {
		t.Errorf("got %s, with the log %s", found.Message, found.Log)
	}
}
