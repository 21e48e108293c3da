package secret

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
)

var shorthand = regexp.MustCompile(`<([#u]?)(\d)>`)

// expand spells out <1>, <#1> and <u1> as the first placeholder of a text, a number and a UUID.
func expand(text string) string {
	return shorthand.ReplaceAllStringFunc(text, func(found string) string {
		match := shorthand.FindStringSubmatch(found)
		return fmt.Sprintf(map[string]string{"": textPlaceholder, "#": numberPlaceholder, "u": uuidPlaceholder}[match[1]], match[2][0]-'0')
	})
}

func zip(text string) string {
	var packed strings.Builder
	writer := gzip.NewWriter(&packed)
	_, _ = io.WriteString(writer, text)
	_ = writer.Close()
	return packed.String()
}

func pseudonymised(t interface{ Fatal(...any) }, p *Pseudonyms, document []byte) json.RawMessage {
	safe, err := p.JSON(document)
	if err != nil {
		t.Fatal(err)
	}
	return safe
}

func fileOf(t *testing.T, secret json.RawMessage) string {
	t.Helper()
	var object struct{ Data map[string][]byte }
	if err := json.Unmarshal(secret, &object); err != nil {
		t.Fatal(err)
	}
	return string(object.Data["file"])
}

func TestPseudonymsInText(t *testing.T) {
	for name, test := range map[string]struct {
		secrets    []string
		text, want string
	}{
		"equal and different":      {[]string{"wonderland", "Xk29dkq7"}, "wonderland Xk29dkq7 wonderland", "<1> <2> <1>"},
		"one begins with another":  {[]string{"wonderland", "wonderlands"}, "wonderland wonderlands", "<1> <1><2>"},
		"two that overlap":         {[]string{"wonderland", "landlord"}, "a wonderlandlord", "a <1><2>"},
		"escaped in quotes":        {[]string{`won"der`}, `won"der "won\"der"`, `<1> "<1>"`},
		"URL-encoded":              {[]string{"won/der"}, "won/der won%2Fder won%2Fder", "<1> <2> <2>"},
		"base64":                   {[]string{"wonderland"}, "Basic " + toBase64("ann:wonderland"), "Basic " + toBase64(expand("ann:<1>"))},
		"base64 after a prefix":    {[]string{"wonderland"}, "is x-" + toBase64("wonderland"), "is <1>"},
		"gzip":                     {[]string{"wonderland"}, toBase64(zip("to wonderland")), toBase64(zip(expand("to <1>")))},
		"a line of a file":         {[]string{"level: warning\nport: 5432\n"}, "a warning about level: warning", "a warning about level: <1>"},
		"a line that begins alike": {[]string{"replicas: 1\nname: shop-p\n"}, "replicas: 14 name: shop-primary replicas: 1", "replicas: 14 name: shop-primary replicas: <#1>"},
		"a quoted file":            {[]string{"a: one\nb: two\n"}, `got "a: one\nb: two\n"`, `got "a: <1>\nb: <2>\n"`},
		"a truncated file":         {[]string{`{"user":"ann","motto":"north is cold and dark"}`}, `{"user":"ann","motto":"north is co...`, `{"user":"<1>","motto":"<2>...`},
		"a spared name":            {[]string{"primary"}, "shop-primary primary", "shop-primary <1>"},
		"a short value":            {[]string{"admin"}, "admin", "admin"},
		"a word of the API":        {[]string{"Secret", "operator", "Service"}, "the operator has no Secret or ServiceAccount", "the operator has no Secret or ServiceAccount"},
		"a Secret inside a string": {[]string{"admin"}, `{"data":{"a":"YWRtaW4="},"kind":"Secret"}`, `{"data":{"a":"` + toBase64(expand("<1>")) + `"},"kind":"Secret"}`},
	} {
		t.Run(name, func(t *testing.T) {
			s := setWith(test.secrets...)
			s.Spare("shop-primary")
			if got, want := s.Pseudonyms().Text(test.text), expand(test.want); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		})
	}
}

func TestPseudonymsInASecretsData(t *testing.T) {
	for name, test := range map[string]struct{ value, want string }{
		"a password":             {"p@ss/Xk29dkq7!", "<1>"},
		"a passphrase":           {"north is cold", "<1>"},
		"a last line feed":       {"wonderland\n", "<1>\n"},
		"a short value":          {"ann", "<1>"},
		"a word of the API":      {"operator", "<1>"},
		"nothing":                {"", ""},
		"bytes":                  {"\xff\x00\n\x01\x02\x03\x04", "<1>"},
		"a number":               {"8675309", "<#1>"},
		"a UUID":                 {"123e4567-e89b-42d3-a456-426614174000", "<u1>"},
		"a time":                 {"since 2026-01-02T03:04:05Z", "<1>-2026-01-02T03:04:05Z"},
		"an address":             {"db://241.0.0.7:5432", "<1>-241.0.0.7-<2>"},
		"a spared value":         {"made-up", "made-up"},
		"spared values in a URL": {"db://ann:pw@made-up:4242/", "<1>-made-up-<2>-4242-<3>"},
		"another secret in it":   {"db://ann:Zq81mmv4@db", "<1><2><3>"},
		"base64":                 {toBase64("down the rabbit hole"), toBase64(expand("<1>"))},
		"gzip":                   {zip("a: one\nb: two\n"), zip(expand("a: <1>\nb: <2>\n"))},
		"JSON":                   {`{"a":"x\"y","b":[1,true,null,"made-up"],"c":{"d":"x\"y"}}`, `{"a":"<1>","b":[<#2>,true,null,"made-up"],"c":{"d":"<1>"}}`},
		"JSON in JSON":           {`{"a":"{\"b\":\"c\"}"}`, `{"a":"{\"b\":\"<1>\"}"}`},
		"YAML": {
			"db:\n  user: ann # the owner\n  hosts: [a, 'b']\n  args:\n  - --zone=a\n  - two words\n  text: |-\n    k=v\n",
			"db:\n  user: <1> # <2>\n  hosts: [<3>, '<4>']\n  args:\n  - --zone=<3>\n  - <5>\n  text: |-\n    k=<6>\n",
		},
		"properties":          {"[main]\r\nexport A=\"b c\"\r\ntimeout=\r\nport 80;\r\nsize = 1e+06\r\n", "[main]\r\nexport A=\"<1>\"\r\ntimeout=\r\nport <#2>;\r\nsize = 1e+06\r\n"},
		"lines with no key":   {"ann:$apr1$x\nпароль\n", "<1>\n<2>\n"},
		"a key that's secret": {"Zq81mmv4 admin\nport 80\n", "<1> <2>\nport <#3>\n"},
		"PEM":                 {"-----BEGIN KEY-----\nMIIEvQIBADAN/gkq\nhkiGvwo=\n-----END KEY-----\n", "-----BEGIN KEY-----\n<1>\n<2>\n-----END KEY-----\n"},
	} {
		for known, s := range map[string]*Set{"known": setWith(test.value), "unknown": NewSet()} {
			t.Run(name+"/"+known, func(t *testing.T) {
				s.Add("Zq81mmv4")
				s.Spare("made-up", "4242")
				got := fileOf(t, pseudonymised(t, s.Pseudonyms(), secretWith("file", test.value)))
				if want := expand(test.want); got != want {
					t.Errorf("got %q, want %q", got, want)
				}
			})
		}
	}
}

func TestAPasswordShowsNoSparedName(t *testing.T) {
	s := setWith("user: ann\npassword: postgres-123\n")
	s.AddSecret(secretWith("password", "my.postgres"))
	s.Spare("postgres")
	if got, want := s.Pseudonyms().Text("postgres-123 my.postgres"), expand("<1> <2>"); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestPseudonymsInJSON(t *testing.T) {
	first := toBase64(expand("<1>"))
	for name, test := range map[string]struct{ document, want string }{
		"numbers, order and spaces": {`{"z": [1.0, 1e3 ,12345678901234567890], "a": "\u00e9", "e": {}}`, `{"z": [1.0, 1e3 ,12345678901234567890], "a": "\u00e9", "e": {}}`},
		"a string alone":            {`"wonder\u006cand"`, `"<1>"`},
		"a key":                     {`{"Xk29dkq7":["Xk29dkq7"],"to wonderland":1}`, `{"<1>":["<1>"],"to <2>":1}`},
		"a word in a field's name":  {`{"wonderlandRef":"wonderland"}`, `{"wonderlandRef":"<1>"}`},
		"a key and a reference":     {`{"data":{"wonderland":""},"key":"wonderland"}`, `{"data":{"<1>":""},"key":"<1>"}`},
		"a custom kind":             {`{"kind":"wonderland"}`, `{"kind":"wonderland"}`},
		"the password is password":  {`{"password":"password","key":"password","env":{"name":"DB_PASS","value":"password"}}`, `{"password":"<1>","key":"password","env":{"name":"DB_PASS","value":"<1>"}}`},
		"a short credential":        {`["hush","hushed","said \"hush\""]`, `["<1>","hushed","said \"<1>\""]`},
		"a nested Secret":           {`[{"a":{"data":{"k":"YW5u"},"stringData":{"l":"ann"},"kind":"Secret"}}]`, `[{"a":{"data":{"k":"` + first + `"},"stringData":{"l":"<1>"},"kind":"Secret"}}]`},
		"data that is no base64":    {`{"kind":"Secret","data":{"k":"a!","l":null}}`, `{"kind":"Secret","data":{"k":"<1>","l":null}}`},
		"a patch of a Secret":       {`{"patch":{"data":{"k":"YW5u"}},"target":{"kind":"Secret"}}`, `{"patch":{"data":{"k":"` + first + `"}},"target":{"kind":"Secret"}}`},
		"a body with no kind":       {`{"ref":{"kind":"Secret"},"sent":{"data":{"k":"YW5u"}}}`, `{"ref":{"kind":"Secret"},"sent":{"data":{"k":"` + first + `"}}}`},
		"a list of Secrets":         {`{"kind":"SecretList","items":[{"data":{"k":"YW5u"}}]}`, `{"kind":"SecretList","items":[{"data":{"k":"` + first + `"}}]}`},
		"a ConfigMap":               {`{"kind":"ConfigMap","data":{"k":"YW5u"}}`, `{"kind":"ConfigMap","data":{"k":"YW5u"}}`},
		"a last-applied copy":       {`{"a":"{\"kind\":\"Secret\",\"stringData\":{\"k\":\"ann\"}}\n"}`, `{"a":"{\"kind\":\"Secret\",\"stringData\":{\"k\":\"<1>\"}}\n"}`},
	} {
		t.Run(name, func(t *testing.T) {
			s := setWith("wonderland", "Xk29dkq7", "password")
			s.AddInput("token", "hush")
			if got, want := string(pseudonymised(t, s.Pseudonyms(), []byte(test.document))), expand(test.want); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		})
	}
}

func TestInvalidJSONIsRefused(t *testing.T) {
	for _, document := range []string{"", `{"a":"wonderland"`, `{} {}`} {
		if safe, err := setWith("wonderland").Pseudonyms().JSON([]byte(document)); err == nil || safe != nil || strings.Contains(err.Error(), "wonderland") {
			t.Errorf("%q gives %q and %v", document, safe, err)
		}
	}
}

func TestATraceSurvivesPasswordsThatAreItsOwnWords(t *testing.T) {
	document, _ := json.Marshal(field.Object{
		"scenario": scenario.Scenario{
			{Verb: scenario.Reconcile, Trigger: scenario.Restart, Hold: scenario.Hold{What: scenario.Termination, Kind: "StatefulSet"}},
			{Verb: scenario.Apply, Fault: &scenario.Fault{Type: scenario.Conflict, Verb: "update", Resource: "secrets"}},
		},
		"trace": trace.Trace{Steps: []trace.Step{{
			End:      trace.Settled,
			Requests: []trace.Request{{Verb: "get", Group: "apps", Resource: "deployments", Subresource: "status", Namespace: "default"}},
			Versions: []trace.Version{{Writer: trace.Operator, Object: json.RawMessage(`{"apiVersion":"v1","kind":"Pod","status":{"phase":"Running"}}`)}},
		}}},
	})
	s := NewSet()
	for _, word := range regexp.MustCompile(`\w+`).FindAllString(string(document), -1) {
		s.AddSecret(secretWith("password", word))
	}
	if got := pseudonymised(t, s.Pseudonyms(), document); !slices.Equal(got, document) {
		t.Errorf("got %s, want %s", got, document)
	}
}

func TestARecordingsPlaceholdersAreMaskedAgain(t *testing.T) {
	secrets := []string{"wonderland", "8675309", "123e4567-e89b-42d3-a456-426614174000"}
	file := "url: db://wonderland@db/8675309\nid: at 123e4567-e89b-42d3-a456-426614174000\n"
	p, again := setWith(append(secrets, file)...).Pseudonyms(), NewSet()
	again.AddSecret(pseudonymised(t, p, secretWith("file", file)))
	for _, value := range secrets {
		if got := again.Mask(p.Text("tried " + value)); got != "tried "+Masked {
			t.Errorf("%s is shown as %s", value, got)
		}
	}
}

func TestGoroutinesAgreeOnPlaceholders(t *testing.T) {
	s, documents := recording(50, 200)
	p := s.Pseudonyms()
	var results [4][]json.RawMessage
	var all sync.WaitGroup
	for i := range results {
		all.Go(func() {
			for _, document := range documents {
				safe, _ := p.JSON(document)
				results[i] = append(results[i], safe)
			}
		})
	}
	all.Wait()
	for i, document := range documents {
		want := pseudonymised(t, p, document)
		for _, result := range results {
			if !slices.Equal(result[i], want) {
				t.Fatalf("got %s and %s", result[i], want)
			}
		}
	}
}

func FuzzPseudonyms(f *testing.F) {
	f.Add("a: 'b''c' # d\n- {e: \"f\\n\"}\n", `"\u00e9%2F`)
	f.Fuzz(func(t *testing.T, value, around string) {
		value = strings.TrimSpace(value) + "\npassword: Xk29dkq7"
		document, _ := json.Marshal([]any{secretWith("file", value), around + value + around})
		if got := pseudonymised(t, setWith(value).Pseudonyms(), document); !json.Valid(got) || isText(value) && strings.Contains(string(got), "Xk29dkq7") {
			t.Errorf("%s becomes %s", document, got)
		}
	})
}

func TestASecretNumberIsReplacedInASpec(t *testing.T) {
	set := NewSet()
	set.Add("8675309")
	got, err := set.Pseudonyms().JSON([]byte(`{"at":8675309,"spec":{"pin":8675309,"size":3},"log":"pin 8675309"}`))
	if want := expand(`{"at":8675309,"spec":{"pin":<#1>,"size":3},"log":"pin <#1>"}`); err != nil || string(got) != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}
