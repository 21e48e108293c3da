package rule

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/interpreter"
	"github.com/google/cel-go/parser"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/seatrial/seatrial/internal/field"
)

// An evaluation has the last value of each part of a rule. A loop of all() ends with the item that fails it.
type evaluation struct {
	*ast.AST
	state interpreter.EvalState
}

func (e evaluation) reached(part ast.Expr) bool {
	_, found := e.state.Value(part.ID())
	return found
}

func (e evaluation) text(part ast.Expr) string {
	text, _ := parser.Unparse(part, e.SourceInfo(), parser.WrapOnOperators()) // it has been parsed
	return text
}

// predicateOf returns p of list.all(x, p).
func predicateOf(part ast.Expr) (_ ast.Expr, isAll bool) {
	if part.Kind() != ast.ComprehensionKind {
		return nil, false
	}
	step := part.AsComprehension().LoopStep()
	if step.Kind() != ast.CallKind || step.AsCall().FunctionName() != operators.LogicalAnd {
		return nil, false
	}
	return step.AsCall().Args()[1], true
}

// claimsOf are the parts that a rule asserts, as opposed to those that say when it does.
func claimsOf(part ast.Expr) (claims []ast.Expr) {
	if predicate, isAll := predicateOf(part); isAll {
		return claimsOf(predicate)
	}
	if part.Kind() != ast.CallKind {
		return []ast.Expr{part}
	}
	switch args := part.AsCall().Args(); part.AsCall().FunctionName() {
	case operators.LogicalOr:
		return claimsOf(args[1])
	case operators.LogicalAnd:
		return append(claimsOf(args[0]), claimsOf(args[1])...)
	case operators.Conditional:
		claims = slices.DeleteFunc(append(claimsOf(args[1]), claimsOf(args[2])...), func(claim ast.Expr) bool { return claim.Kind() == ast.LiteralKind })
	}
	if len(claims) == 0 {
		return []ast.Expr{part}
	}
	return claims
}

// deciding returns the operands of the comparisons that gave a part its value.
func (e evaluation) deciding(part ast.Expr) (values []Value) {
	if predicate, isAll := predicateOf(part); isAll && e.is(part, types.False) {
		return e.deciding(predicate)
	}
	if part.Kind() == ast.ComprehensionKind {
		loop := part.AsComprehension()
		return e.valuesOf(append([]ast.Expr{loop.IterRange()}, soughtIn(loop)...)...)
	}
	if part.Kind() != ast.CallKind {
		return e.valuesOf(part)
	}
	call := part.AsCall()
	args := call.Args()
	switch name := call.FunctionName(); {
	case name == operators.LogicalAnd && e.is(args[0], types.False), name == operators.LogicalOr && e.is(args[0], types.True), name == operators.LogicalNot:
		return e.deciding(args[0])
	case name == operators.LogicalAnd && e.is(args[1], types.False):
		return e.deciding(args[1])
	case name == operators.LogicalAnd, name == operators.LogicalOr, name == operators.Conditional && e.is(args[0], types.True):
		return append(e.deciding(args[0]), e.deciding(args[1])...)
	case name == operators.Conditional:
		return append(e.deciding(args[0]), e.deciding(args[2])...)
	case call.IsMemberFunction():
		return e.valuesOf(append([]ast.Expr{call.Target()}, args...)...)
	}
	return e.valuesOf(args...)
}

// soughtIn returns y of list.exists(x, x.name == y).
func soughtIn(loop ast.ComprehensionExpr) []ast.Expr {
	step := loop.LoopStep().AsCall()
	if step.FunctionName() != operators.LogicalOr || step.Args()[1].AsCall().FunctionName() != operators.Equals {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(step.Args()[1].AsCall().Args()), func(operand ast.Expr) (usesItem bool) {
		ast.PreOrderVisit(operand, ast.NewExprVisitor(func(part ast.Expr) { usesItem = usesItem || part.AsIdent() == loop.IterVar() }))
		return usesItem
	})
}

func (e evaluation) is(part ast.Expr, want ref.Val) bool {
	value, _ := e.state.Value(part.ID())
	return value == want
}

func (e evaluation) valuesOf(parts ...ast.Expr) (values []Value) {
	for _, part := range parts {
		value, found := e.state.Value(part.ID())
		if !found || part.Kind() == ast.LiteralKind {
			continue
		}
		plain := any(fmt.Sprint(value.Value()))
		if converted, err := value.ConvertToNative(reflect.TypeFor[*structpb.Value]()); err == nil {
			plain = byName(converted.(*structpb.Value).AsInterface())
		}
		values = append(values, Value{e.text(part), plain})
	}
	return values
}

// byName keeps whole objects out of a report.
func byName(value any) any {
	switch value := value.(type) {
	case []any:
		for i, item := range value {
			value[i] = byName(item)
		}
	case field.Object:
		if name, found := field.Get(value, field.Keys("metadata", "name")); found && value["kind"] != nil {
			return fmt.Sprint(value["kind"], " ", name)
		}
	}
	return value
}
