package secret

import (
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/seatrial/seatrial/internal/jsontag"
)

// constantWords are the values that checks read, and that reflection cannot find.
const constantWords = `
	get list watch create update patch delete deletecollection status scale exec eviction finalizers
	operator user node server settled rejected crashed unsettled
	apply tamper reconcile wait upgrade termination pods rollout controller
	kill-before stop conflict failure lost-reply touch restart seatrial-trigger
	Pending Running Succeeded Failed Unknown Active Terminating Bound Ready Available Progressing Complete Normal Warning
	Always Never OnFailure IfNotPresent OnDelete Recreate RollingUpdate Parallel OrderedReady Retain Foreground Background Orphan
	ClusterIP NodePort LoadBalancer TCP UDP HTTP HTTPS Exists Equal Opaque kubernetes username password token`

// apiWords has those, and Kubernetes' own groups, kinds, resources and field names, in lower case and each between spaces.
var apiWords = sync.OnceValue(func() string {
	found, seen := map[string]bool{}, map[reflect.Type]bool{}
	var addFields func(reflect.Type)
	addFields = func(t reflect.Type) {
		if seen[t] {
			return
		}
		switch seen[t] = true; t.Kind() {
		case reflect.Pointer, reflect.Slice, reflect.Map:
			addFields(t.Elem())
		case reflect.Struct:
			for field := range t.Fields() {
				found[jsontag.Name(field.Tag)] = true
				addFields(field.Type)
			}
		}
	}
	for kind, t := range scheme.Scheme.AllKnownTypes() {
		resource, _ := meta.UnsafeGuessKindToResource(kind)
		found[kind.Group], found[kind.Kind], found[resource.Resource] = true, true, true
		addFields(t)
	}
	return " " + strings.ToLower(strings.Join(slices.AppendSeq(strings.Fields(constantWords), maps.Keys(found)), " ")) + " "
})

var apiVersion = regexp.MustCompile(`^v\d((alpha|beta)\d)?$`)

// isAPIWord reports whether replacing a secret would change a word of the API. A long secret is replaced inside
// words too, as "Service" in "ServiceAccount".
func isAPIWord(value string) bool {
	const longestWord = 48
	if len(value) > longestWord || strings.Contains(value, " ") {
		return false
	}
	word := strings.ToLower(value)
	if len(word) < shortest {
		word = " " + word + " "
	}
	return apiVersion.MatchString(value) || strings.Contains(apiWords(), word)
}
