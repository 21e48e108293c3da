package plan

import (
	"maps"
	"regexp"
	"slices"

	"github.com/google/cel-go/common"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/parser"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	apiservercel "k8s.io/apiserver/pkg/cel"
)

// celRules returns the parsed rules of s. Macros are not expanded, so has and all are plain calls.
func (s *schemaNode) celRules() []ast.Expr {
	if s.parsedRules != nil || len(s.schema.XValidations) == 0 {
		return s.parsedRules
	}
	p, _ := parser.NewParser(parser.EnableOptionalSyntax(true)) // it fails only for bad options
	for _, rule := range s.schema.XValidations {
		// The validator reports a rule that does not parse.
		if parsed, errs := p.Parse(common.NewTextSource(rule.Rule)); len(errs.GetErrors()) == 0 {
			s.parsedRules = append(s.parsedRules, parsed.Expr())
		}
	}
	return s.parsedRules
}

// A ruleReader finds what a CEL rule demands of one node, given that the node is set.
type ruleReader struct {
	target    *schemaNode
	variables map[string]*schemaNode
	// mentioned collects each test of the target.
	mentioned *[]constraint
}

// read returns the empty constraint for whatever it does not understand.
func (r ruleReader) read(e ast.Expr) constraint {
	function, args := callOf(e)
	switch function {
	case operators.LogicalAnd:
		return allOf(r.readEach(args)...)
	case operators.LogicalOr:
		return anyOf(r.readEach(slices.DeleteFunc(args, r.saysAbsent))...)
	case operators.Conditional:
		switch {
		case r.saysPresent(args[0]):
			return r.read(args[1])
		case r.saysAbsent(args[0]):
			return r.read(args[2])
		}
		return anyOf(r.readEach(args[1:])...)
	case operators.All:
		return r.readAll(args)
	}
	test := constraint{ValueValidation: r.readTest(function, args)}
	if !isEmpty(test) {
		*r.mentioned = append(*r.mentioned, test)
	}
	return test
}

func (r ruleReader) readEach(expressions []ast.Expr) (parts []constraint) {
	for _, e := range expressions {
		parts = append(parts, r.read(e))
	}
	return parts
}

// readAll reads list.all(item, test), map.all(key, test), and their forms with two variables.
func (r ruleReader) readAll(args []ast.Expr) constraint {
	if len(args) < 3 {
		return constraint{}
	}
	collection := r.nodeOf(args[0])
	// An empty collection passes, so the test says nothing of what lies outside it.
	if collection == nil || collection == r.target || !slices.Contains(r.target.ancestry(), collection) {
		return constraint{}
	}
	r.variables = maps.Clone(r.variables)
	r.variables[args[1].AsIdent()] = collection.keys
	if len(args) > 3 || collection.isList() {
		r.variables[args[len(args)-2].AsIdent()] = collection.entry
	}
	return r.read(args[len(args)-1])
}

var (
	formatOfTest  = map[string]string{"isURL": "uri", "isCIDR": "cidr"}
	patternOfTest = map[string]func(string) string{
		"matches":    func(pattern string) string { return pattern },
		"startsWith": func(text string) string { return "^" + regexp.QuoteMeta(text) + ".*" },
		"endsWith":   func(text string) string { return ".*" + regexp.QuoteMeta(text) + "$" },
		"contains":   func(text string) string { return ".*" + regexp.QuoteMeta(text) + ".*" },
	}
	mirrored = map[string]string{
		operators.Equals: operators.Equals, operators.Less: operators.Greater, operators.Greater: operators.Less,
		operators.LessEquals: operators.GreaterEquals, operators.GreaterEquals: operators.LessEquals,
	}
)

// readTest reads a call that is no logical operator.
func (r ruleReader) readTest(function string, args []ast.Expr) (limits structural.ValueValidation) {
	switch {
	case len(args) == 1 && function == operators.Has:
		if member := r.nodeOf(args[0]); member != nil && member.parent == r.target {
			limits.Required = []string{member.key}
		}
	case len(args) == 1 && r.nodeOf(args[0]) == r.target:
		if limits.Format = formatOfTest[function]; function == "isIP" {
			limits.AnyOf = []constraint{{ValueValidation: structural.ValueValidation{Format: "ipv4"}}, {ValueValidation: structural.ValueValidation{Format: "ipv6"}}}
		}
	case len(args) != 2:
	case function == operators.In && r.nodeOf(args[0]) == r.target:
		limits.Enum = literalsIn(args[1])
	case function == operators.In && r.nodeOf(args[1]) == r.target:
		if key, isText := literalOf(args[0]).(string); isText {
			limits.Required = []string{key}
		}
	case mirrored[function] != "" && literalOf(args[0]) != nil:
		return r.readComparison(mirrored[function], args[1], literalOf(args[0]))
	case mirrored[function] != "":
		return r.readComparison(function, args[0], literalOf(args[1]))
	case patternOfTest[function] != nil && r.nodeOf(args[0]) == r.target:
		if text, isText := literalOf(args[1]).(string); isText {
			limits.Pattern = patternOfTest[function](text)
		}
	}
	return limits
}

// readComparison reads a comparison of the target, or of its size, with a literal.
func (r ruleReader) readComparison(operator string, left ast.Expr, right any) (limits structural.ValueValidation) {
	function, args := callOf(left)
	isSize := function == "size" && len(args) == 1 && r.nodeOf(args[0]) == r.target
	if !isSize && r.nodeOf(left) != r.target || right == nil {
		return limits
	}
	if !isSize && operator == operators.Equals {
		return structural.ValueValidation{Enum: []structural.JSON{{Object: right}}}
	}
	bound, isNumber := right.(float64)
	if whole, isWhole := right.(int64); isWhole {
		bound = float64(whole)
	} else if !isNumber {
		return limits
	}
	var least, most *int64
	switch operator {
	case operators.Greater:
		limits.Minimum, limits.ExclusiveMinimum, least = &bound, true, new(int64(bound)+1)
	case operators.GreaterEquals:
		limits.Minimum, least = &bound, new(int64(bound))
	case operators.Less:
		limits.Maximum, limits.ExclusiveMaximum, most = &bound, true, new(max(int64(bound)-1, 0))
	case operators.LessEquals:
		limits.Maximum, most = &bound, new(max(int64(bound), 0))
	default:
		least, most = new(int64(bound)), new(max(int64(bound), 0))
	}
	switch {
	case !isSize:
		return limits
	case r.target.isList():
		return structural.ValueValidation{MinItems: least}
	case r.target.entry != nil:
		return structural.ValueValidation{MinProperties: least}
	case r.target.limits().Format == "byte": // CEL counts the decoded bytes
		return structural.ValueValidation{}
	default:
		return structural.ValueValidation{MinLength: least, MaxLength: most}
	}
}

// saysPresent reports whether e is has(x), for the target or something that holds it.
func (r ruleReader) saysPresent(e ast.Expr) bool {
	function, args := callOf(e)
	return (function == operators.Has || function == "hasValue") && len(args) == 1 && slices.Contains(r.target.ancestry(), r.nodeOf(args[0]))
}

func (r ruleReader) saysAbsent(e ast.Expr) bool {
	function, args := callOf(e)
	return function == operators.LogicalNot && r.saysPresent(args[0])
}

// nodeOf returns the node that an expression such as self.tls.mode stands for, or nil.
func (r ruleReader) nodeOf(e ast.Expr) *schemaNode {
	member := func(operand ast.Expr, escaped string) *schemaNode {
		key, valid := apiservercel.Unescape(escaped)
		if parent := r.nodeOf(operand); parent != nil && valid {
			return parent.member(key)
		}
		return nil
	}
	switch function, args := callOf(e); {
	case e.Kind() == ast.IdentKind:
		return r.variables[e.AsIdent()]
	case e.Kind() == ast.SelectKind:
		return member(e.AsSelect().Operand(), e.AsSelect().FieldName())
	case function == operators.OptSelect:
		key, _ := literalOf(args[1]).(string)
		return member(args[0], key)
	case (function == "orValue" || function == "value") && len(args) > 0:
		return r.nodeOf(args[0])
	case function == operators.Index:
		if parent := r.nodeOf(args[0]); parent != nil && parent.keys != nil && r.nodeOf(args[1]) == parent.keys {
			return parent.entry
		}
	}
	return nil
}

// callOf returns the function that e calls, or "", and its arguments. The receiver of a method comes first.
func callOf(e ast.Expr) (function string, args []ast.Expr) {
	if e.Kind() != ast.CallKind {
		return "", nil
	}
	call := e.AsCall()
	if call.IsMemberFunction() {
		args = []ast.Expr{call.Target()}
	}
	return call.FunctionName(), append(args, call.Args()...)
}

// literalOf returns the string or the number that e is, or nil.
func literalOf(e ast.Expr) any {
	if e.Kind() != ast.LiteralKind {
		return nil
	}
	switch value := e.AsLiteral().Value(); value.(type) {
	case string, int64, float64:
		return value
	default:
		return nil
	}
}

// literalsIn returns the items of a list, or the keys of a map, if they are all literals.
func literalsIn(e ast.Expr) (members []structural.JSON) {
	var items []ast.Expr
	switch e.Kind() {
	case ast.ListKind:
		items = e.AsList().Elements()
	case ast.MapKind:
		for _, entry := range e.AsMap().Entries() {
			items = append(items, entry.AsMapEntry().Key())
		}
	}
	for _, item := range items {
		if literalOf(item) == nil {
			return nil
		}
		members = append(members, structural.JSON{Object: literalOf(item)})
	}
	return members
}
