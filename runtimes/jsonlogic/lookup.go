package jsonlogic

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// key is one step of a path: an object's name, or an array's position.
type key struct {
	name string
	// position is -1 unless name spells one.
	position int
}

func keyOf(name string) key {
	if name != "" && len(name) <= 9 && name[0]-'0' <= 9 && (name[0] != '0' || len(name) == 1) {
		if position, err := strconv.Atoi(name); err == nil {
			return key{name, position}
		}
	}
	return key{name, -1}
}

// member returns what v holds under k.
func (m *machine) member(v value, k key) (value, bool) {
	switch {
	case v.kind == object && v.parsed():
		return m.findToken(v, k)
	case v.kind == object:
		m.charge(len(v.in().keys) * (tokenFuel + len(k.name)))
		if i := slices.Index(v.in().keys, k.name); i >= 0 {
			return v.in().items[i], true
		}
	case v.kind == array && (k.position >= 0 || k.name == "length"):
		if v.parsed() {
			return m.findToken(v, k)
		}
		if k.position < 0 {
			return numberValue(float64(len(v.in().items))), true
		}
		if k.position < len(v.in().items) {
			return v.in().items[k.position], true
		}
	case v.kind == text && k.name == "length":
		m.charge(len(v.str()) * byteFuel)
		return numberValue(float64(utf8.RuneCountInString(v.str()))), true
	}
	return value{}, false
}

// location identifies an array or object in a document.
type location struct {
	in *container
	at uint32
}

// index lists the tokens of a large array or object that is searched again and
// again, as a table is in a join.
type index struct {
	scans     int
	names     map[string]uint32
	positions []uint32
}

const (
	// A container is indexed after maxScans searches that each passed more than
	// shortScan members.
	shortScan = 32
	maxScans  = 8
	// entryBytes is about what an entry of a Go map takes.
	entryBytes = 64
)

// findToken is member for an array or object in a document.
func (m *machine) findToken(v value, k key) (value, bool) {
	var known *index
	if m.indexes != nil && v.in().tokens[v.at].next()-v.at > shortScan {
		known = m.indexes[location{v.in(), v.at}]
	}
	var at uint32 // 0 is the document's root, so no member
	var passed int
	switch {
	case known != nil && known.scans == maxScans:
		m.charge(2*stepFuel + len(k.name))
		if at, passed = known.names[k.name], len(known.positions); k.position >= 0 && k.position < passed {
			at = known.positions[k.position]
		}
	case v.kind == object:
		at, passed = m.scanObject(v, k.name)
		m.charge(passed * tokenFuel)
	default:
		at, passed = scanArray(v, k.position)
		m.charge(passed * tokenFuel)
	}
	if passed > shortScan && (known == nil || known.scans < maxScans) {
		m.countScan(v, known)
	}
	if at != 0 {
		return m.load(v.in(), at), true
	}
	if v.kind == array && k.position < 0 {
		return numberValue(float64(passed)), true
	}
	return value{}, false
}

// scanObject reads every name, because the last of a repeated one wins.
func (m *machine) scanObject(v value, name string) (found uint32, passed int) {
	tokens, source := v.in().tokens, v.in().text
	for at, end := v.at+1, tokens[v.at].next(); at < end; at = tokens[at+1].next() {
		passed++
		switch t := tokens[at]; {
		case t.kind() == escapedText:
			if m.load(v.in(), at).str() == name {
				found = at + 1
			}
		case int(t.end-t.start) == len(name)+2 && (name == "" || source[t.start+1] == name[0]):
			if m.charge(len(name)); source[t.start+1:t.end-1] == name {
				found = at + 1
			}
		}
	}
	return found, passed
}

func scanArray(v value, position int) (found uint32, passed int) {
	tokens := v.in().tokens
	for at, end := v.at+1, tokens[v.at].next(); at < end; at = tokens[at].next() {
		if passed == position {
			return at, passed
		}
		passed++
	}
	return 0, passed
}

func (m *machine) countScan(v value, known *index) {
	if known == nil {
		m.reserve(2 * entryBytes)
		if known = new(index); m.indexes == nil {
			m.indexes = map[location]*index{}
		}
		m.indexes[location{v.in(), v.at}] = known
	}
	if known.scans++; known.scans == maxScans {
		m.fillIndex(known, v)
	}
}

func (m *machine) fillIndex(known *index, v value) {
	if v.kind == object {
		known.names = map[string]uint32{}
	}
	for members := v.elements(); members.more(); members.at = v.in().tokens[members.at].next() {
		if v.kind == array {
			m.reserve(tokenBytes)
			known.positions = append(known.positions, members.at)
			continue
		}
		name := m.next(&members).str()
		m.reserve(entryBytes)
		m.charge(formatFuel + len(name))
		known.names[name] = members.at
	}
}

func (m *machine) follow(v value, path []key) (found value, ok bool) {
	for _, k := range path {
		m.charge(tokenFuel)
		if v, ok = m.member(v, k); !ok {
			return value{}, false
		}
	}
	return v, true
}

// followDotted follows a path such as "a.0.b". An empty one leads to v.
func (m *machine) followDotted(v value, path string) (found value, ok bool) {
	if m.charge(len(path) * byteFuel); path == "" {
		return v, true
	}
	for name := range strings.SplitSeq(path, ".") {
		m.charge(stepFuel)
		if v, ok = m.member(v, keyOf(name)); !ok {
			return value{}, false
		}
	}
	return v, true
}

var indexKeys = []string{"index"}

// scope returns the data that lies level steps out. Each frame takes two: its
// data, and then an object with its index.
func (m *machine) scope(level int) value {
	at := len(m.frames) - 1 - level/2
	switch {
	case level%2 == 0 && at >= 0:
		return m.frames[at].data
	case level%2 == 1 && at > 0:
		m.reserve(containerBytes + valueBytes)
		return objectValue(indexKeys, []value{numberValue(float64(m.frames[at].index))})
	}
	return value{}
}

// detach copies v if it is the object that a reduce overwrites, which could
// otherwise come to hold itself.
func (m *machine) detach(v value) value {
	if v.kind != object || !v.in().reused {
		return v
	}
	m.reserve(containerBytes + len(v.in().items)*valueBytes)
	return objectValue(v.in().keys, slices.Clone(v.in().items))
}

func readData(m *machine, n *node) value { return m.read(n, m.frames[len(m.frames)-1].data) }

func readContext(m *machine, n *node) value {
	if m.context.tokens == nil {
		source := strings.TrimSpace(view(m.item.Context))
		if !strings.HasPrefix(source, "{") {
			source = "{}"
		}
		m.parse(&m.context, source)
	}
	return m.read(n, m.load(&m.context, 0))
}

// read follows the dotted path in the first argument, and falls back on the second.
func (m *machine) read(n *node, from value) (found value) {
	var ok bool
	if n.fixedPath {
		found, ok = m.follow(from, n.path)
	} else {
		found, ok = m.followDotted(from, m.toText(m.argument(n, 0)))
	}
	if !ok {
		return m.argument(n, 1)
	}
	return m.detach(found)
}

func val(m *machine, n *node) value {
	found, _ := m.followArguments(n)
	return m.detach(found)
}

func exists(m *machine, n *node) value {
	_, ok := m.followArguments(n)
	return boolValue(ok)
}

// followArguments takes each argument as one key. A first argument of the form
// [level] says where to start.
func (m *machine) followArguments(n *node) (found value, ok bool) {
	if found = m.scope(0); n.fixedPath {
		return m.follow(found, n.path)
	}
	for args, first := m.arguments(n), true; args.more(); first = false {
		step := m.next(&args)
		if first && step.kind == array {
			level, _ := m.member(step, keyOf("0"))
			found = m.scope(int(min(math.Abs(m.toNumber(n, level).num), math.MaxInt32)))
		} else if found, ok = m.member(found, keyOf(m.toText(step))); !ok {
			return value{}, false
		}
	}
	return found, true
}

func missing(m *machine, n *node) value {
	absent, _ := m.absent(m.arguments(n), nil)
	return m.newArray(absent)
}

func missingSome(m *machine, n *node) value {
	m.requireList(n, 2)
	needed, paths := m.toNumber(n, m.eval(n.args[0])), m.eval(n.args[1])
	if paths.kind != array {
		return m.notAnArray(n, paths)
	}
	absent, present := m.absent(paths.elements(), nil)
	if float64(present) >= needed.num {
		absent = nil
	}
	return m.newArray(absent)
}

// absent lists the paths that lead to nothing, null or "", and counts the others.
func (m *machine) absent(paths cursor, absent []value) (_ []value, present int) {
	for paths.more() {
		path := m.next(&paths)
		if path.kind == array && paths.in == nil { // {"missing": [["a", "b"]]}
			absent, _ = m.absent(path.elements(), absent)
			continue
		}
		if found, _ := m.followDotted(m.scope(0), m.toText(path)); found.kind == null || found.kind == text && found.str() == "" {
			absent = m.push(absent, path)
		} else {
			present++
		}
	}
	return absent, present
}
