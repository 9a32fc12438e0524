package jsonlogic

import (
	"strings"

	"github.com/petri-run/petri/api"
)

// requireList is for operators that choose which arguments to evaluate, and so
// cannot take them from a computed array.
func (m *machine) requireList(n *node, fewest int) {
	if !n.listed || len(n.args) < fewest {
		m.rejectArguments(n, fewest)
	}
}

func (m *machine) rejectArguments(n *node, fewest int) {
	if !n.listed {
		m.fail(n, invalidArguments, "needs its arguments in square brackets")
	}
	m.tooFew(n, fewest)
}

func choose(m *machine, n *node) value {
	m.requireList(n, 0)
	i := 0
	for ; i+1 < len(n.args); i += 2 {
		if m.eval(n.args[i]).truthy() {
			return m.eval(n.args[i+1])
		}
	}
	return m.argument(n, i)
}

// firstThatIs gives the first argument of that truth, or else the last.
func firstThatIs(truth bool) operator {
	return func(m *machine, n *node) value {
		m.requireList(n, 0)
		result := boolValue(false)
		for _, arg := range n.args {
			if result = m.eval(arg); result.truthy() == truth {
				break
			}
		}
		return result
	}
}

func hasTruth(truth bool) operator {
	return func(m *machine, n *node) value { return boolValue(m.argument(n, 0).truthy() == truth) }
}

func coalesce(m *machine, n *node) value {
	for _, arg := range n.args {
		if result := m.eval(arg); result.kind != null {
			return result
		}
	}
	return value{}
}

func throw(m *machine, n *node) value {
	thrownValue := m.argument(n, 0)
	if thrownValue.kind != object {
		thrownValue = m.errorObject(thrownValue)
	}
	name, _ := m.member(thrownValue, keyOf("type"))
	if name.kind != text || name.str() == "" {
		name = stringValue(m.preview(thrownValue, api.MaxMessageBytes))
	}
	m.raise(&thrown{object: thrownValue, name: name.str(), from: n})
	return value{}
}

// try gives the first argument that raises nothing. Each sees the error of the
// one before as its data.
func try(m *machine, n *node) (result value) {
	depth := len(m.frames)
	for i, arg := range n.args {
		if i == len(n.args)-1 {
			result = m.eval(arg)
			break
		}
		var caught *thrown
		if result, caught = m.attempt(arg); caught == nil {
			break
		}
		m.frames = append(m.frames[:depth], frame{data: caught.object})
	}
	m.frames = m.frames[:depth]
	return result
}

func (m *machine) attempt(n *node) (result value, caught *thrown) {
	defer func() {
		if caught, m.thrown = m.thrown, nil; caught != nil {
			_ = recover()
		}
	}()
	return m.eval(n), nil
}

func logValue(m *machine, n *node) value {
	logged := m.argument(n, 0)
	room := api.MaxLogBytes - m.logBytes
	if room < 0 {
		return logged
	}
	var line string
	if logged.kind == text {
		line = logged.str()
	} else {
		line = m.preview(logged, room+1)
	}
	m.logs = append(m.logs, strings.Clone(cut(line, room)))
	// The extra byte makes empty lines count too.
	if m.logBytes += len(line) + 1; m.logBytes > api.MaxLogBytes {
		m.logs = append(m.logs, api.LogsCutMarker)
	}
	return logged
}
