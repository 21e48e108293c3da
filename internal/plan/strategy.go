package plan

import (
	"regexp"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/seatrial/seatrial/internal/field"
)

// A Strategy is another value for a field that may say how an edit is rolled out.
type Strategy struct {
	// Sample is the resource that has the field.
	Sample field.Object
	Path   field.Path
	Value  any
}

// The name only says which values to try. What one of them does, a control run shows.
var strategyName = regexp.MustCompile(`(?i)strategy(\.type)?$|(update|upgrade|rollout|restart)\.?(policy|mode|method)$`)

var updateStrategyName = regexp.MustCompile(`(?i)((update|upgrade|rollout)\.?(strategy|policy|mode|method)|\.strategy)(\.type)?$`)

// IsForUpdates tells a strategy such as updateStrategy from one such as backupStrategy.
func (s Strategy) IsForUpdates() bool { return updateStrategyName.MatchString(s.Path.String()) }

// Strategies returns the values that the sample could give its own enums of that sort, and does not.
func Strategies(schema *apiextensionsv1.JSONSchemaProps, sample field.Object) (strategies []Strategy) {
	v, err := newValidator(schema)
	if err != nil { // Generate reports it
		return nil
	}
	for _, s := range newTree(v.schema, sample).descendants() {
		if s.root != nil || !strategyName.MatchString(s.name) || slices.ContainsFunc(s.ancestry(), (*schemaNode).isEntry) {
			continue
		}
		for _, value := range except(s.enum(), s.in(sample)) {
			if v.validate(field.With(sample, s.path, value)) == nil {
				strategies = append(strategies, Strategy{sample, s.path, value})
			}
		}
	}
	return strategies
}
