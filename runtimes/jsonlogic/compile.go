package jsonlogic

import (
	"bytes"
	"errors"
	"math"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/petri-run/petri/api"
)

// operator evaluates a node.
type operator func(m *machine, n *node) value

var operators = map[string]operator{
	"var": readData, "ctx": readContext, "val": val, "exists": exists,
	"missing": missing, "missing_some": missingSome,

	"if": choose, "?:": choose, "and": firstThatIs(false), "or": firstThatIs(true),
	"!": hasTruth(false), "!!": hasTruth(true), "??": coalesce,
	"throw": throw, "try": try, "log": logValue,

	"==": comparison(equal, false), "!=": comparison(unequal, false),
	"===": comparison(equal, true), "!==": comparison(unequal, true),
	"<": comparison(less, false), "<=": comparison(less|equal, false),
	">": comparison(greater, false), ">=": comparison(greater|equal, false),

	"+": arithmetic('+', 0, 0), "-": arithmetic('-', 1, 0),
	"*": arithmetic('*', 0, 1), "/": arithmetic('/', 1, 1), "%": arithmetic('%', 2, 0),
	"max": extreme(1), "min": extreme(-1),

	"map": mapArray, "filter": filter, "reduce": reduce, "all": all, "some": some, "none": none,
	"merge": merge, "in": in, "cat": cat, "substr": substr,

	"preserve": constant, "eachKey": buildObject,
}

// node is an operation, an array of rules or a constant.
type node struct {
	run  operator
	args []*node
	// listed says that the arguments were written as an array.
	listed bool
	// fixedPath says that path holds the keys which the arguments spell.
	fixedPath  bool
	isConstant bool
	// offset is where the node starts in the source.
	offset uint32
	path   []key
	value  value
	name   string
	keys   []string // of eachKey
}

func constant(_ *machine, n *node) value { return n.value }

func constantNode(v value) *node { return &node{run: constant, isConstant: true, value: v} }

func (n *node) isNull() bool { return n.isConstant && n.value.kind == null }

// compiler reads the source with a machine that has no limits, and keeps the
// first fault that it finds.
type compiler struct {
	m      machine
	source *container
	err    *api.Error
}

func compile(source []byte) (*script, *api.Error) {
	source = bytes.TrimPrefix(source, []byte("\uFEFF"))
	if err := checkSource(source); err != nil {
		return nil, err
	}
	c := compiler{m: machine{fuel: math.MaxInt64, bytesLeft: math.MaxInt64}, source: new(container)}
	root := c.rule(c.m.parse(c.source, string(source)))
	return &script{root: root, source: c.source}, c.err
}

// checkSource is stricter than the check on data: a repeated name would drop
// part of the rule unseen.
func checkSource(source []byte) *api.Error {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(source), jsontext.AllowInvalidUTF8(true))
	_, err := decoder.ReadValue()
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		failure := api.Errorf(api.CodeCompileError, "the rule is not valid JSON: %v", syntax.Err)
		failure.Line = lineAt(view(source), int(syntax.ByteOffset))
		return failure
	}
	if err := api.CheckJSON(source); err != nil {
		return api.Errorf(api.CodeCompileError, "the rule %v", err)
	}
	return nil
}

func (c *compiler) rule(v value) *node {
	if v.kind == array {
		return c.array(v)
	}
	if v.kind != object {
		return constantNode(v)
	}
	name, argument, ok := c.soleMember(v)
	if !ok {
		c.checkPlainData(v)
		return constantNode(v)
	}
	n := &node{run: operators[name], name: name, offset: c.source.tokens[v.at+1].start}
	switch {
	case n.run == nil:
		c.reject(v, `unknown operator %q; to use an object as data, wrap it in {"preserve": ...}`, cut(name, 80))
	case name == "preserve":
		return constantNode(argument)
	case name == "eachKey" && argument.kind != object:
		c.reject(v, `"eachKey" needs an object, not %v`, argument.kind)
	case name == "eachKey":
		for members := argument.elements(); members.more(); {
			n.keys = append(n.keys, c.m.nextKey(&members))
			n.args = append(n.args, c.rule(c.m.next(&members)))
		}
	case argument.kind == array:
		n.listed, n.args = true, c.rules(argument)
	default:
		n.args = []*node{c.rule(argument)}
	}
	c.fixPath(n)
	return n
}

func (c *compiler) rules(list value) (nodes []*node) {
	for elements := list.elements(); elements.more(); {
		nodes = append(nodes, c.rule(c.m.next(&elements)))
	}
	return nodes
}

func (c *compiler) array(list value) *node {
	nodes := c.rules(list)
	items := make([]value, len(nodes))
	for i, n := range nodes {
		if !n.isConstant {
			return &node{run: buildArray, args: nodes}
		}
		items[i] = n.value
	}
	return constantNode(arrayValue(items))
}

func (c *compiler) soleMember(v value) (name string, member value, ok bool) {
	members := v.elements()
	if v.kind != object || !members.more() {
		return "", value{}, false
	}
	name, member = c.m.nextKey(&members), c.m.next(&members)
	return name, member, !members.more()
}

// checkPlainData refuses an operation inside an object of several keys. Such an
// object is data, so the operation would come out unevaluated.
func (c *compiler) checkPlainData(v value) {
	if v.kind != array && v.kind != object {
		return
	}
	if name, _, ok := c.soleMember(v); ok && operators[name] != nil {
		c.reject(v, `%q is inside an object of several keys, where nothing is evaluated; `+
			`wrap that object in {"eachKey": ...} to compute it, or in {"preserve": ...} to keep it as data`, name)
	}
	for members := v.elements(); members.more(); {
		c.checkPlainData(c.m.next(&members))
	}
}

// fixPath splits a path that is written out in the rule, to save doing so for each item.
func (c *compiler) fixPath(n *node) {
	steps, dotted := n.args, n.name == "var" || n.name == "ctx"
	if dotted {
		steps = steps[:min(1, len(steps))]
	} else if n.name != "val" && n.name != "exists" {
		return
	}
	for _, step := range steps {
		if !step.isConstant || step.value.kind == array {
			return
		}
		if name := c.m.toText(step.value); !dotted {
			n.path = append(n.path, keyOf(name))
		} else if name != "" {
			for part := range strings.SplitSeq(name, ".") {
				n.path = append(n.path, keyOf(part))
			}
		}
	}
	n.fixedPath = true
}

// reject blames the first key of an object.
func (c *compiler) reject(at value, format string, args ...any) {
	if c.err == nil {
		c.err = api.Errorf(api.CodeCompileError, format, args...)
		c.err.Line = lineAt(c.source.text, int(c.source.tokens[at.at+1].start))
	}
}
