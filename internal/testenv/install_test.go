package testenv

import (
	"reflect"
	"testing"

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
