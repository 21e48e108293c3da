package project

import (
	"maps"
	"reflect"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/render"
	"github.com/seatrial/seatrial/internal/secret"
)

// withChart is a project with a chart that puts the value motto in a Secret.
func withChart(keys string, more files) files {
	all := files{
		ConfigName:         strings.Replace(config, "[install.yaml]", "[install.yaml, chart]", 1) + keys,
		"chart/Chart.yaml": "apiVersion: v2\nname: shop\nversion: 1.0.0\n",
		"chart/templates/secret.yaml": "apiVersion: v1\nkind: Secret\nmetadata: {name: motto}\n" +
			`data: {file: {{ printf "say %v" .Values.motto | b64enc }}, pin: {{ .Values.pin | default "" | b64enc | quote }}}`,
	}
	maps.Copy(all, more)
	return all
}

const secretKeys = `
helm: {set: ['zone=northern,motto=CANARY\,one,tags={a,b}', pin=ab12]}
env: {API_TOKEN: CANARYtwo, DATABASE: "postgres://ann:CANARYthree@db", LOG_LEVEL: verbose}
args: [--zone=northern, --token, CANARYfour, --password=CANARYfive]
previous: {operator: old, env: {API_TOKEN: CANARYsix}}
`

func TestAConfigIsSavedWithoutItsSecretsAndGetsThemBack(t *testing.T) {
	p := must(load(t, withChart(secretKeys, nil)))
	safe, changed := p.Config.WithoutSecrets(p.Secrets())
	want := ReleaseConfig{
		Install: p.Config.Install, Operator: p.Config.Operator,
		Helm: render.Values{Set: []string{"zone=northern,motto=(secret),tags={a,b}", "pin=(secret)"}},
		Env:  map[string]string{"API_TOKEN": secret.Masked, "DATABASE": secret.Masked, "LOG_LEVEL": "verbose"},
		Args: []string{"--zone=northern", "--token", secret.Masked, "--password=(secret)"},
	}
	if !changed || !reflect.DeepEqual(safe.ReleaseConfig, want) || safe.Previous.Env["API_TOKEN"] != secret.Masked {
		t.Fatalf("got %s", encode(safe))
	}
	source := must(ReadConfig("."))
	source.Args = append([]string{"--added-since"}, source.Args...)
	if whole, _ := safe.WithSecretsFrom(source); !reflect.DeepEqual(whole, must(ReadConfig("."))) {
		t.Errorf("it comes back as %s", encode(whole))
	}
	_, err := Load(safe.Overridden(Config{ReleaseConfig: ReleaseConfig{Helm: render.Values{Set: []string{"pin=cd34"}}}}))
	for _, ask := range []string{"pass --set motto=VALUE, and", "env.API_TOKEN", "--token under args", "previous.env.API_TOKEN in seatrial.yaml"} {
		if err == nil || !strings.Contains(err.Error(), ask) {
			t.Errorf("got %v, want it to say %q", err, ask)
		}
	}
}

func TestErrorsOfLoadingQuoteNoSecret(t *testing.T) {
	const login = "---\napiVersion: v1\nkind: Secret\nmetadata: {name: login}\nstringData:\n  password: "
	patterned := strings.Replace(install, "size:", "motto: {type: string, pattern: '^x'}, size:", 1)
	for want, replaced := range map[string]files{
		"too weak: (secret)": withChart("helm: {set: [motto=CANARYone]}", files{"chart/templates/no.yaml": `{{ fail (print "too weak: " .Values.motto) }}`}),
		`value of "motto"`:   withChart("helm: {set: ['motto=one,CANARY']}", nil),
		"spec.motto":         {"install.yaml": patterned, "sample.yaml": strings.Replace(shop, "size: 3", "motto: CANARYone", 1) + login + "CANARYone"},
		`value: "(secret)"`:  withChart("helm: {set: [motto=CANARYone]}", files{"install.yaml": patterned, "sample.yaml": strings.Replace(shop, "size: 3", "motto: CANARYone", 1)}),
		"line 10: unknown":   {"sample.yaml": shop + login + "*CANARYone"},
		"invalid map key":    {"sample.yaml": shop + login + "{{CANARYone}}"},
	} {
		if _, err := load(t, replaced); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "CANARY") {
			t.Errorf("got %v, want %q and no secret", err, want)
		}
	}
}
