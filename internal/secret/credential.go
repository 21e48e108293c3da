package secret

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// These match a name in lower-case words, as "db password" for dbPassword and DB_PASSWORD.
var (
	surelyCredential = regexp.MustCompile(`(password|passwd|passphrase|token|api ?key|client ?secret)$|\b(pass|pwd|requirepass|masterauth)$`)
	// A value under one of these names may be a credential, or only the name of a Secret or of a key in one.
	maybeCredential = regexp.MustCompile(`(password|passwd|secret|credential)s?\b|token\b|(access|api|private|secret)key\b|. key\b|\b(pass|auth|authorization|licen[cs]e|pat|dsn|salt|cookie)\b`)
	aboutCredential = regexp.MustCompile(`\b(file|path|dir|name|namespace|ref|url|uri|endpoint|host|port|user|username|type|mode|method|provider|header|prefix|` +
		`length|size|policy|algorithm|encryption|audience|issuer|enabled|disabled|ttl|timeout|interval|duration|lifetime|expiry|expiration|seconds)s?$|` +
		`\b(label|annotation|topology|taint|toleration|selector|sort|partition|routing|cache|map|public) key$`)
)

var (
	wordBreak = regexp.MustCompile(`([a-z0-9])([A-Z])|([A-Z])([A-Z][a-z])`)
	notAWord  = regexp.MustCompile(`[^a-z]+`)
)

func words(name string) string {
	return strings.TrimSpace(notAWord.ReplaceAllString(strings.ToLower(wordBreak.ReplaceAllString(name, "$1$3 $2$4")), " "))
}

func namesCredential(name string) bool {
	name = words(name)
	return surelyCredential.MatchString(name) || maybeCredential.MatchString(name) && !aboutCredential.MatchString(name)
}

// token has the shapes of a JWT, and of the tokens of some large services.
const token = `(?:eyJ[\w-]+\.[\w-]+\.|gh[opsu]_|github_pat_|glpat-|xox[abps]-|[sr]k_(?:live|test)_|hvs\.|AKIA|AIza)[\w.-]{16,}`

var (
	credentialShape = regexp.MustCompile(`PRIVATE KEY-----|^(Bearer |Basic )\S{8,}$|^` + token + `$`)
	innerToken      = regexp.MustCompile(`\b(` + token + `)|(?i:authorization)\W{1,4}(?:Bearer|Basic) ([\w.~+/=-]{8,})`)
	objectName      = regexp.MustCompile(`^[a-z0-9]+([-._/][a-z0-9]+)*$`)
	filePath        = regexp.MustCompile(`^\.{0,2}(/[\w.-]+)+/?$`)
	variable        = regexp.MustCompile(`^(\$\(\w+\)|\$\{\w+\}|\$[A-Z_]+|\{\{.*)$`)
	plainWord       = regexp.MustCompile(`^[A-Za-z][a-z]{0,10}$`)
	alphanumeric    = regexp.MustCompile(`[A-Za-z0-9]{8,}`)
)

// isCredential guesses from a name and its value whether the value is a password, a token or a key.
func isCredential(name, value string) bool {
	switch {
	case value == "" || value == Masked || isSwitch(value) || variable.MatchString(value) || filePath.MatchString(value) && !looksGenerated(value):
		return false
	case credentialShape.MatchString(value) || surelyCredential.MatchString(words(name)):
		return true
	case !namesCredential(name) || len(value) < shortest:
		return false
	}
	isVariable := name == strings.ToUpper(name)
	return isVariable || looksGenerated(value) || !objectName.MatchString(strings.ToLower(value))
}

var (
	assignment  = regexp.MustCompile(`([\w.-]+)["']?[ \t]*[=:][ \t]*["']?([^\s"',;&]+)`)
	urlPassword = regexp.MustCompile(`(?:://|^)[\w.%-]*:([^\s/@]+)@[\w\[]`)
)

// credentialsIn finds tokens, the passwords of URLs, and the values of assignments such as --token=x.
func credentialsIn(text string, counts func(name, value string) bool) (found []string) {
	for _, match := range innerToken.FindAllStringSubmatch(text, -1) {
		found = append(found, match[1]+match[2])
	}
	for _, match := range urlPassword.FindAllStringSubmatch(text, -1) {
		if strings.Contains(text, "@sha256:") || variable.MatchString(match[1]) { // the first is an image with a tag and a digest
			continue
		}
		if found = append(found, match[1]); strings.Contains(match[1], "%") {
			plain, _ := url.PathUnescape(match[1]) // or else it is not escaped
			found = append(found, plain)
		}
	}
	for rest := text; ; {
		at := assignment.FindStringSubmatchIndex(rest)
		if at == nil {
			return found
		}
		name, value := rest[at[2]:at[3]], rest[at[4]:at[5]]
		if before := text[:len(text)-len(rest)+at[4]]; strings.Contains(before, "{") && strings.IndexByte(": ", before[len(before)-1]) >= 0 {
			value = strings.TrimRight(value, "]}") // the braces of {"a":{"token":1234}} are no part of it
		}
		if !isSwitch(value) && counts(name, value) {
			found, rest = append(found, value), rest[at[5]:]
		} else {
			rest = rest[at[4]:] // the value may hold another, as in url=https://host?token=x
		}
	}
}

func isSwitch(value string) bool {
	return slices.Contains([]string{"true", "false", "yes", "no", "on", "off", "none", "null", "enabled", "disabled", "required", "optional"}, strings.ToLower(value))
}

func isPlainWord(value string) bool { return plainWord.MatchString(value) }

// looksGenerated is true of a value with a long run of both letters and digits, which few names have.
func looksGenerated(value string) bool {
	return slices.ContainsFunc(alphanumeric.FindAllString(value, -1), func(run string) bool {
		const digits = "0123456789"
		return strings.ContainsAny(run, digits) && strings.Trim(run, digits) != ""
	})
}
