package secret

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"io/fs"
	"math/rand/v2"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/field"
)

func secretWith(key, value string) json.RawMessage {
	encoded, _ := json.Marshal(field.Object{"kind": "Secret", "data": field.Object{key: []byte(value)}})
	return encoded
}

func setWith(values ...string) *Set {
	s := NewSet()
	for _, value := range values {
		s.AddSecret(secretWith("file", value))
	}
	return s
}

func unquote(quoted string) string { return quoted[1 : len(quoted)-1] }

var encoders = map[string]func(string) string{
	"plain":      func(s string) string { return s },
	"path":       url.PathEscape,
	"user info":  func(s string) string { return url.User(s).String() },
	"Go":         func(s string) string { return unquote(strconv.Quote(s)) },
	"ASCII":      func(s string) string { return unquote(strconv.QuoteToASCII(s)) },
	"JSON":       func(s string) string { quoted, _ := json.Marshal(s); return unquote(string(quoted)) },
	"XML":        html.EscapeString,
	"base64":     toBase64,
	"base64 +1":  func(s string) string { return toBase64("a" + s + "z") },
	"base64 +2":  func(s string) string { return toBase64("u:" + s) },
	"base64 URL": func(s string) string { return base64.RawURLEncoding.EncodeToString([]byte(s)) },
	"hex":        func(s string) string { return hex.EncodeToString([]byte(s)) },
	"bytes":      func(s string) string { return fmt.Sprintf("%d", []byte(s)) },
}

func TestAnySecretIsMaskedUnderAnyTwoEncodings(t *testing.T) {
	random, alphabet := rand.New(rand.NewPCG(1, 2)), []rune(`abcXYZ019 /+@:%&<>"'\=é😀`)
	for range 40 {
		value := "k"
		for range 5 + random.IntN(20) {
			value += string(alphabet[random.IntN(len(alphabet))])
		}
		value += "7"
		s := setWith(value)
		expect := func(how, encoded string) {
			if got := s.Mask("before " + encoded + " after"); got != "before (secret) after" {
				t.Fatalf("%q in %s is shown as %s", value, how, got)
			}
		}
		expect("a query", url.QueryEscape(value))
		for inner, first := range encoders {
			for outer, second := range encoders {
				expect(inner+" and "+outer, second(first(value)))
			}
		}
	}
}

func TestThePartsOfASecret(t *testing.T) {
	const key = "-----BEGIN PRIVATE KEY-----\nMIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj\nMzEfYyjiWA4R4/M2bS1GB4t7NXp98C3SC6dVMvDuictGeurT8jNbvJZHtCSuYEvu\n-----END PRIVATE KEY-----\n"
	for name, test := range map[string]struct{ value, text, want string }{
		"a whole file":            {"ann one\nbob two\n", `got "ann one\nbob two\n"`, `got "(secret)\n"`},
		"a line":                  {"user ann\r\nuser bob\r\n", "read user bob", "read (secret)"},
		"a line of a key":         {key, "bad: " + strings.Split(key, "\n")[2], "bad: (secret)"},
		"the frame of a key":      {key, "no -----END PRIVATE KEY----- here", "no -----END PRIVATE KEY----- here"},
		"a key that was cut":      {key, fmt.Sprintf("%.40q and so on", key), `"(secret)" and so on`},
		"a generated word":        {"user ann on >Xk29dkq7 +@all\nuser bob off\n", "tried Xk29dkq7", "tried (secret)"},
		"an assignment":           {"user=ann password=wonderland", "wonderland", "(secret)"},
		"a setting with a space":  {"port 6379\nrequirepass wonderland\n", "wonderland", "(secret)"},
		"the password of a URL":   {"postgres://ann:won%2Fder@db/app", "won/der at postgres", "(secret) at postgres"},
		"JSON and base64 in it":   {`{"auths":{"hub":{"auth":"` + toBase64("ann:Xk29dkq7") + `"}}}`, "Xk29dkq7", "(secret)"},
		"base64 that was decoded": {toBase64("down the hole"), "down the hole", "(secret)"},
		"bytes that are no text":  {"\xff\x00\x01\x02\x03\x04\x05", toBase64("\xff\x00\x01\x02\x03\x04\x05"), "(secret)"},
		"a pair of surrogates":    {"smile😀", `smile\ud83d\ude00`, "(secret)"},
		"harmless settings":       {"server:\n  level: warning\n  host: localhost\n", "server: a warning from localhost", "server: a warning from localhost"},
		"a short value":           {"admin", "cluster-admin", "cluster-admin"},
		"the mask itself":         {"secret", "a secret (secret)", "a (secret) (secret)"},
	} {
		s := setWith(test.value)
		if got := s.Mask(test.text); got != test.want || s.Mask(got) != got {
			t.Errorf("%s: got %q and then %q, want %q", name, got, s.Mask(got), test.want)
		}
	}
}

func TestASettingIsKnownUnderItsKey(t *testing.T) {
	s := setWith("alice wonderland\nbob builder\n")
	if !s.HasSetting("[alice]", "wonderland") || s.HasSetting("[title]", "wonderland") || s.Mask("wonderland") != "wonderland" {
		t.Error("the value must be secret under its key, and only there")
	}
}

func TestWhichInputsAreCredentials(t *testing.T) {
	for want, inputs := range map[bool][]string{
		true: {
			"API_TOKEN=north-is-cold", "PGPASSWORD=wonderland", "AWS_SECRET_ACCESS_KEY=abcdefgh", "AWS_ACCESS_KEY_ID=abcdefgh", "STRIPE_KEY=abcdefgh",
			"DB_PASS=abc", "adminPassword=wonderland", "clientSecret=north-is-cold", "license=Xk29dkq7", "--api-token=wonderland",
			"DATABASE=postgres://ann:wonderland@db", "HOOK=https://example.com/?token=wonderland", "X=ghp_abcdefghijklmnopqrstuvwx",
			"REPO_URL=https://ghp_abcdefghijklmnopqrstuvwx@example.com/o/r", "HEADERS=Accept=all,Authorization=Basic bm9ydGg6Y29sZA==",
		},
		false: {
			"WATCH_NAMESPACE=production", "LOG_LEVEL=verbose", "RELATED_IMAGE=nginx:1.27.0@sha256:0123456789abcdef", "GIT_COMMIT=4f9c8d6b5a", "TOKEN_FILE=/run/token",
			"SECRET_NAME=webhook-cert", "LABEL_KEY=example.com/team", "AUTH_MODE=kerberos", "USE_PASSWORD=false", "TOKEN_TTL=3600000", "BYPASS=everything",
			"secretName=db-login", "existingSecret=db-login", "passwordKey=password", "key=Password1x", "topologyKey=kubernetes.io/hostname",
			"maxTokens=1000000", "PASSWORD=$(OTHER)", "URL=https://example.com:8443/a@b",
		},
	} {
		for _, input := range inputs {
			name, value, _ := strings.Cut(input, "=")
			s := NewSet()
			if s.AddInput(name, value); s.Holds(value) != want {
				t.Errorf("%s: want secret to be %t", input, want)
			}
		}
	}
}

func TestAnInputThatEndsUpInASecretIsOneInAnyOrder(t *testing.T) {
	steps := []func(*Set){
		func(s *Set) {
			s.AddFields(field.Object{"spec": field.Object{"motto": "north is cold", "title": "south is warm", "role": "server", "made": "made-bcdfg", "pin": int64(8675309)}})
		},
		func(s *Set) {
			s.AddSecret(secretWith("file", "servers "+toBase64("a:north is cold")+" 8675309 made-bcdfg"))
		},
		func(s *Set) { s.Spare("made-bcdfg") },
	}
	for range 2 {
		s := NewSet()
		for _, step := range steps {
			step(s)
		}
		got := s.MaskValue([]any{"north is cold", "south is warm", "server", "made-bcdfg", int64(8675309), int64(3)})
		if want := []any{Masked, "south is warm", "server", "made-bcdfg", Masked, int64(3)}; !reflect.DeepEqual(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
		if s.MaskInputs("south is warm") != Masked || slices.Contains(s.Values(), "made-bcdfg") {
			t.Error("an input may yet be secret, and what is spared never is")
		}
		slices.Reverse(steps)
	}
}

func TestCredentialsInAContainer(t *testing.T) {
	s := NewSet()
	s.AddCredentials(field.Object{
		"env":  []any{field.Object{"name": "DB_PASSWORD", "value": "hush"}, field.Object{"name": "MODE", "value": "relaxed"}},
		"args": []any{"--token", "wonderland", "--api-key=builder", "--zone", "northern"},
	})
	if got, want := s.Mask(`"hush" hushed relaxed wonderland builder northern`), `"(secret)" hushed relaxed (secret) (secret) northern`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestANameShowsAWordAndNoPassword(t *testing.T) {
	s := setWith("postgres", "Xk29dkq7", "shop-primary")
	s.AddInput("password", "shop")
	if s.Spare("shop", "shop-postgres", "job-Xk29dkq7", "shop-primary"); s.Holds("shop") {
		t.Error("a short name is taken for the password that equals it")
	}
	if got, want := s.Mask("shop-postgres postgres job-Xk29dkq7 shop-primary"), "shop-postgres (secret) job-(secret) shop-primary"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAMaskedErrorKeepsItsCause(t *testing.T) {
	err := setWith("wonderland").MaskError(fmt.Errorf("wonderland: %w", fs.ErrNotExist))
	if !errors.Is(err, fs.ErrNotExist) || strings.Contains(err.Error(), "wonderland") {
		t.Errorf("got %v", err)
	}
}

func FuzzMask(f *testing.F) {
	f.Add("password=a%2Fb\\u00e9&amp;\nline two", "[1 2 3 4 5 6] %\\&")
	f.Fuzz(func(t *testing.T, value, around string) {
		value = "Xk29dkq7" + strings.TrimSpace(value)
		if got := setWith(value).Mask(around + value + around); strings.Contains(got, value) {
			t.Errorf("%q shows in %q", value, got)
		}
	})
}
