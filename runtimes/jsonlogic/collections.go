package jsonlogic

func buildArray(m *machine, n *node) value { return m.newArray(m.evalAll(n.args)) }

func buildObject(m *machine, n *node) value {
	m.reserve(containerBytes)
	return objectValue(n.keys, m.evalAll(n.args))
}

func (m *machine) evalAll(nodes []*node) []value {
	m.reserve(len(nodes) * valueBytes)
	items := make([]value, len(nodes))
	for i, n := range nodes {
		items[i] = m.eval(n)
	}
	return items
}

func merge(m *machine, n *node) value {
	var items []value
	for args := m.arguments(n); args.more(); {
		switch part := m.next(&args); {
		case part.kind != array:
			items = m.push(items, part)
		case items == nil && len(m.merged) > 0 && len(part.in().items) == len(m.merged) && &part.in().items[0] == &m.merged[0]:
			items, m.merged = m.merged, nil
		default:
			for elements := part.elements(); elements.more(); {
				items = m.push(items, m.next(&elements))
			}
		}
	}
	m.merged = items
	return m.newArray(items)
}

func (m *machine) notAnArray(n *node, v value) value {
	return m.fail(n, invalidArguments, "needs an array, not "+v.kind.String())
}

// transformed returns what map, filter or reduce runs over. Missing data is an
// empty array, but a null written in the rule is a mistake.
func (m *machine) transformed(n *node) cursor {
	m.requireList(n, 2)
	if n.args[0].isNull() || n.args[1].isNull() {
		m.fail(n, invalidArguments, "needs an array and a rule, not null")
	}
	source := m.eval(n.args[0])
	if source.kind == null {
		return cursor{}
	}
	if source.kind != array {
		m.notAnArray(n, source)
	}
	return source.elements()
}

// within evaluates rule with element as its data.
func (m *machine) within(element value, index int, rule *node) value {
	m.frames = append(m.frames, frame{element, index})
	result := m.eval(rule)
	m.frames = m.frames[:len(m.frames)-1]
	return result
}

// room makes a slice for as many values as elements has left.
func (m *machine) room(elements cursor) []value {
	count := int(elements.end - elements.at)
	if count > 0 && elements.in.tokens != nil {
		_, count = scanArray(elements.in.value(array, elements.at-1), -1)
	}
	m.reserve(count * valueBytes)
	return make([]value, count)
}

func mapArray(m *machine, n *node) value {
	elements := m.transformed(n)
	items := m.room(elements)
	for i := range items {
		items[i] = m.within(m.next(&elements), i, n.args[1])
	}
	return m.newArray(items)
}

func filter(m *machine, n *node) value {
	var kept []value
	for elements, i := m.transformed(n), 0; elements.more(); i++ {
		if element := m.next(&elements); m.within(element, i, n.args[1]).truthy() {
			kept = m.push(kept, element)
		}
	}
	return m.newArray(kept)
}

var reduceKeys = []string{"current", "accumulator"}

func reduce(m *machine, n *node) value {
	elements, i := m.transformed(n), 0
	accumulator := m.argument(n, 2)
	if len(n.args) == 2 && elements.more() {
		accumulator, i = m.next(&elements), 1
	}
	m.reserve(containerBytes + 2*valueBytes)
	state := objectValue(reduceKeys, make([]value, 2))
	state.in().reused = true
	for ; elements.more(); i++ {
		state.in().items[0], state.in().items[1] = m.next(&elements), accumulator
		accumulator = m.within(state, i, n.args[1])
	}
	return accumulator
}

// search reports whether the rule has that truth for any element, and whether
// there are any.
func (m *machine) search(n *node, truth bool) (found, empty bool) {
	m.requireList(n, 2)
	source := m.eval(n.args[0])
	if source.kind != array {
		m.notAnArray(n, source)
	}
	for elements, i := source.elements(), 0; elements.more(); i++ {
		if m.within(m.next(&elements), i, n.args[1]).truthy() == truth {
			return true, false
		}
	}
	return false, !source.truthy()
}

func all(m *machine, n *node) value {
	found, empty := m.search(n, false)
	return boolValue(!found && !empty)
}

func some(m *machine, n *node) value {
	found, _ := m.search(n, true)
	return boolValue(found)
}

func none(m *machine, n *node) value {
	found, _ := m.search(n, true)
	return boolValue(!found)
}

func in(m *machine, n *node) value {
	needle, haystack := m.argument(n, 0), m.argument(n, 1)
	if haystack.kind == text {
		return boolValue(needle.kind != null && m.contains(haystack.str(), m.toText(needle)))
	}
	if haystack.kind == array {
		for elements := haystack.elements(); elements.more(); {
			if m.identical(needle, m.next(&elements)) {
				return boolValue(true)
			}
		}
	}
	return boolValue(false)
}
