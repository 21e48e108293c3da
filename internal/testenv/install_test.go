package testenv

import (
	"reflect"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/internal/trace/tracetest"
)

func TestOnlyTheSchemasOwnDescriptionsAreDropped(t *testing.T) {
	const columns = "columns: [{description: kept}], "
	got := tracetest.Object("CustomResourceDefinition stores", columns+`versions: [{schema: {openAPIV3Schema: {description: x, properties: {
  description: {description: x, default: {description: kept}, items: {description: x}}}}}}]`)
	want := tracetest.Object("CustomResourceDefinition stores", columns+`versions: [{schema: {openAPIV3Schema: {properties: {
  description: {default: {description: kept}, items: {}}}}}}]`)
	if dropDescriptions(got, false); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestACRDIsPatchedWhateverItsSchema(t *testing.T) {
	crd := func(kind string) []byte {
		return documents(`{spec: {versions: [{name: v1, schema: {openAPIV3Schema: {items: {type: ` + kind + `}}}}]}}`)[0]
	}
	kind := apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition")
	patchType, patch, err := threeWayPatch(kind, crd("string"), crd("integer"), crd("string"))
	if err != nil || patchType != types.MergePatchType || string(patch) != string(crd("integer")) {
		t.Errorf("got the %s %s: %v", patchType, patch, err)
	}
}
