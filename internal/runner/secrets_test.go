package runner_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/checks/checktest"
	"github.com/seatrial/seatrial/internal/finding"
	"github.com/seatrial/seatrial/internal/runner"
	"github.com/seatrial/seatrial/internal/secret"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/tracetest"
)

func TestTheNameOfTheApplicationIsNoSecret(t *testing.T) {
	r := runnerOf(runner.Options{}, "tier")
	run(t, r, func(c *cluster, _ protocol.Pace) {
		c.Sync("Service shop-primary", "")
		c.Sync("Secret s", "stringData: {provider: example, user: exampl, host: shop-primary, password: hunter22}")
	})
	if got := r.Mask("stores.example.com shop-primary hunter22"); got != "stores.example.com shop-primary "+secret.Masked {
		t.Errorf("got %s", got)
	}
}

func TestAPasswordThatAnObserverPrintsIsASecret(t *testing.T) {
	r := runnerOf(runner.Options{}, "tier")
	run(t, r, func(c *cluster, _ protocol.Pace) {
		c.Sync("Service web", "")
		c.Record.Observed = map[string]json.RawMessage{"db": []byte(`[{"user": "reader", "password": "hunter22"}]`)}
	})
	if got := r.Mask("reader hunter22"); got != "reader "+secret.Masked {
		t.Errorf("got %s", got)
	}
}

func TestAMadeUpValueIsNoSecret(t *testing.T) {
	found := onlySymptom(t, run(t, runnerOf(runner.Options{}, "tier"), func(c *cluster, _ protocol.Pace) {
		c.Sync("Secret copy", "data: {tier: ?}", fmt.Append(nil, c.Spec("tier")))
		c.PutOnce("Service web", "metadata: {labels: {tier: ?}}", c.Spec("tier"))
	}))
	if text := string(tracetest.JSON([]any{found.Steps, found.Objects})); strings.Contains(text, secret.Masked) || !strings.Contains(text, "tier-") {
		t.Errorf("the value is not shown in %s", text)
	}
}

func TestALineOfASecretIsMaskedInTheFileThatCopiesIt(t *testing.T) {
	const users = "alice wonderland\nbob builder\n"
	found := onlySymptom(t, run(t, runnerOf(runner.Options{}, "tier"), func(c *cluster, _ protocol.Pace) {
		c.Sync("Secret users", "data: {file: ?}", []byte(users))
		file := "mode fast\nsize large\n"
		if c.Spec("tier") != nil {
			file += users
		}
		c.PutOnce("ConfigMap c", "data: {file: ?}", file)
	}))
	if text := string(tracetest.JSON(found.Objects)); strings.Contains(text, "wonderland") || !strings.Contains(text, "[alice]") {
		t.Errorf("got %s", text)
	}
}

type progressLines struct {
	checktest.Unobserved
	found func(finding.Symptom)
}

func (p progressLines) Found(f finding.Symptom) { p.found(f) }

func TestASecretThatIsLearnedAfterItsFinding(t *testing.T) {
	p := projectOf("motto: north is cold", strings.Fields("motto a b c d e f g h i j k l m n o p")...)
	r := must(runner.New(p, runner.Options{Checks: named("panic")}))
	shown := make(chan struct{})
	clusters := troubled(func(c *cluster, _ protocol.Pace) {
		if c.Sync("Service web", ""); len(c.All("Store")) > 0 && c.Spec("motto") == nil {
			c.Log("panic: no motto: north is cold, made-at-start")
		}
	}, func(_ protocol.Order, got *trace.Trace) {
		select {
		case <-shown: // from now on a Secret stands before each scenario
			got.Secrets = []json.RawMessage{tracetest.JSON(tracetest.Object("Secret late", "stringData: {file: 'say north is cold', pin: made-at-start}"))}
		default:
		}
	})
	var line string
	result := must(r.Run(t.Context(), clusters, progressLines{found: func(f finding.Symptom) {
		line = f.Message
		close(shown)
	}}))
	if !strings.Contains(line, "no motto: (secret)") {
		t.Errorf("the progress line is %s", line)
	}
	if found := onlySymptom(t, result); !strings.HasSuffix(found.Message, "(secret), (secret)") || !strings.HasSuffix(found.Log[0], "(secret), (secret)") {
		t.Errorf("got %s, with the log %s", found.Message, found.Log)
	}
}

func TestSecretsAreMaskedEverywhere(t *testing.T) {
	const password = "made-by-the-operator"
	result := run(t, runnerOf(runner.Options{Checks: named("update", "panic")}, "tier", "team", "note", "fixed"), func(c *cluster, _ protocol.Pace) {
		c.PutOnce("Secret login", "data: {password: ?, pin: ?}", []byte(password), fmt.Append(nil, "pin-", c.Spec("tier") != nil))
		c.PutOnce("ConfigMap c", "data: {url: ?}", fmt.Sprint(password, "@", c.Spec("team")))
		if c.Spec("note") != nil {
			c.Log("panic: " + password + " is not from-the-sample")
		} else if c.Spec("fixed") != nil {
			c.Record.End, c.Record.Reason = trace.Rejected, "not with "+password
		}
	})
	text := string(tracetest.JSON(result))
	for _, secret := range []string{password, "from-the-sample", "pin-"} {
		if strings.Contains(text, secret) {
			t.Errorf("%s shows in %s", secret, text)
		}
	}
	if len(result.Symptoms) != 3 || !strings.Contains(text, "not with (secret)") {
		t.Errorf("want the Secret, the ConfigMap, the panic and the refusal, got %s", text)
	}
}

func TestALongSecretIsMaskedInAStepThatShortensIt(t *testing.T) {
	token := strings.Repeat("Zq81xLm4", 20)
	p := projectOf("token: "+token, "token")
	result := run(t, must(runner.New(p, runner.Options{Checks: named("update"), Generate: only(checktest.Edit("spec.token", "token: other", "token: "+token))})), correct)
	if text := string(tracetest.JSON(result)); strings.Contains(text, token[:16]) || !strings.Contains(text, "edit it: set spec.token") {
		t.Errorf("got %s", text)
	}
}
