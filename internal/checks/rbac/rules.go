package rbac

import (
	"regexp"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/internal/trace"
)

// ungranted is a rule in the API server's refusal of an escalation.
var (
	ungranted  = regexp.MustCompile(`\{APIGroups:\[(.*?)\], Resources:\[(.*?)\],.*?Verbs:\[(.*?)\]\}`)
	quotedWord = regexp.MustCompile(`"[^"]*"`)
)

func rulesFor(d trace.Denial, verbs []string) string {
	words := func(list string) (all []string) {
		for _, word := range quotedWord.FindAllString(list, -1) {
			all = append(all, strings.Trim(word, `"`))
		}
		return all
	}
	var rules []rbacv1.PolicyRule
	for _, match := range ungranted.FindAllStringSubmatch(d.Error, -1) {
		rules = append(rules, rbacv1.PolicyRule{APIGroups: words(match[1]), Resources: words(match[2]), Verbs: words(match[3])})
	}
	switch {
	case len(rules) > 0:
	case d.Resource == "":
		rules = []rbacv1.PolicyRule{{NonResourceURLs: []string{d.Name}, Verbs: verbs}}
	default:
		rules = []rbacv1.PolicyRule{{APIGroups: []string{d.Group}, Resources: []string{strings.TrimSuffix(d.Resource+"/"+d.Subresource, "/")}, Verbs: verbs}}
	}
	encoded, _ := yaml.Marshal(rules) // strings cannot fail
	return strings.TrimSpace(string(encoded))
}
