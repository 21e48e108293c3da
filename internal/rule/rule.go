// Package rule evaluates a user's line of CEL about a resource, its children and what observers print.
// It has the libraries and the cost limit of Kubernetes' own validation rules.
package rule

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/interpreter"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/cel/environment"

	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/memo"
)

// An Invariant is a rule that must hold wherever the resource has settled.
type Invariant struct {
	Name string `json:"name"`
	Rule string `json:"rule"`
	// Kind, if set, limits it to the samples of one kind.
	Kind string `json:"kind,omitempty"`
}

// Input is what a rule is about.
type Input struct {
	// Self is nil if the resource is gone.
	Self     field.Object
	Children []field.Object
	Observed field.Object
}

// An Outcome is what a rule says of an input.
type Outcome struct {
	Violated bool
	// Applied is false if a guard or an empty list decided it, or it has an Err. Skipped then is the part that was not reached.
	Applied bool
	Skipped string
	// Err is why it has no value, such as a key that is absent.
	Err error
	// Values decided a violation. Child is the one that breaks the rule by itself, if any does.
	Values []Value
	Child  field.Object
}

// A Value is that of one part of a rule.
type Value struct {
	Expression string
	Is         any
}

// ErrTooCostly is an [Outcome.Err].
var ErrTooCostly = fmt.Errorf("it exceeds CEL's cost limit of %d; filter the lists first, and nest fewer loops", celconfig.PerCallLimit)

// A Rule is safe for concurrent use.
type Rule struct {
	ast *cel.Ast
	// A program that tracks its values does not track its cost, so limited must have come to an end first.
	limited, tracking cel.Program
}

var celEnv = sync.OnceValues(func() (*cel.Env, error) {
	return environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion()).StoredExpressionsEnv().Extend(
		cel.Variable("self", cel.DynType), cel.Variable("children", cel.ListType(cel.DynType)), cel.Variable("observed", cel.MapType(cel.StringType, cel.DynType)),
		cel.EnableMacroCallTracking(),
	)
})

type compiled struct {
	rule *Rule
	err  error
}

var compilations = memo.New[string, compiled](256)

// Compile remembers its results.
func Compile(text string) (*Rule, error) {
	c := compilations.Get(text, func() (c compiled) {
		c.rule, c.err = compile(text)
		return c
	})
	return c.rule, c.err
}

func compile(text string) (*Rule, error) {
	env, err := celEnv()
	if err != nil {
		return nil, err
	}
	checked, issues := env.Compile(text)
	if issues.Err() != nil {
		first := issues.Errors()[0]
		return nil, fmt.Errorf("at column %d of the rule: %s; it is CEL about self, children and observed", first.Location.Column()+1, first.Message)
	}
	if output := checked.OutputType(); !output.IsExactType(cel.BoolType) && !output.IsExactType(cel.DynType) {
		return nil, fmt.Errorf("the rule gives a %s; make it true or false", output)
	}
	limited, err := env.Program(checked)
	if err != nil {
		return nil, err
	}
	tracking, err := env.Program(checked, cel.EvalOptions(cel.OptTrackState))
	return &Rule{checked, limited, tracking}, err
}

// Evaluate compiles a rule and applies it.
func Evaluate(text string, in Input) Outcome {
	r, err := Compile(text)
	if err != nil {
		return Outcome{Err: err}
	}
	holds, err := r.holds(in)
	if err != nil {
		return Outcome{Err: err}
	}
	_, details, _ := r.tracking.Eval(in.variables()) // it has just succeeded
	e := evaluation{r.ast.NativeRep(), details.State()}
	if holds {
		claims := claimsOf(e.Expr())
		return Outcome{Applied: slices.ContainsFunc(claims, e.reached), Skipped: e.text(claims[0])}
	}
	return Outcome{Violated: true, Applied: true, Values: e.deciding(e.Expr()), Child: r.culprit(in)}
}

func (in Input) variables() map[string]any {
	variables := map[string]any{"self": in.Self, "children": in.Children, "observed": in.Observed}
	if in.Self == nil {
		variables["self"] = types.NullValue
	}
	return variables
}

func (r *Rule) holds(in Input) (bool, error) {
	value, _, err := r.limited.Eval(in.variables())
	if cancelled, is := errors.AsType[interpreter.EvalCancelledError](err); is && cancelled.Cause == interpreter.CostLimitExceeded {
		return false, ErrTooCostly
	} else if err != nil {
		return false, err
	}
	holds, isBool := value.Value().(bool)
	if !isBool {
		return false, fmt.Errorf("it gives a %s, and not true or false", value.Type().TypeName())
	}
	return holds, nil
}

func (r *Rule) culprit(in Input) field.Object {
	failsWith := func(children ...field.Object) bool {
		holds, err := r.holds(Input{in.Self, children, in.Observed})
		return err == nil && !holds
	}
	if i := slices.IndexFunc(in.Children, func(child field.Object) bool { return failsWith(child) }); i >= 0 && !failsWith() {
		return in.Children[i]
	}
	return nil
}
