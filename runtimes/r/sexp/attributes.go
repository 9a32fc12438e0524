package sexp

// The names that the guest's R code and this package agree on.
const (
	// arrayAttribute marks a vector of length one that was a JSON array.
	arrayAttribute = "json_array"
	// bigIntegerClass is that of the digits of an integer that no double holds.
	bigIntegerClass = "big_integer"
)

// class is a set of the classes and marks that shape a value's JSON.
type class uint16

const (
	classArray class = 1 << iota
	classScalar
	classFactor
	classDataFrame
	classTable
	classDate
	classTime
	classTimeFields
	classBigInteger
)

var classes = map[string]class{
	"AsIs": classArray, "scalar": classScalar, "factor": classFactor, "data.frame": classDataFrame, "table": classTable,
	"Date": classDate, "POSIXct": classTime, "POSIXlt": classTimeFields, bigIntegerClass: classBigInteger,
}

// object is a vector or list with the attributes that matter. Absent ones are zero.
type object struct {
	Vector
	class                     class
	names, dimnames, rowNames Value
	dim, levels               Vector
}

func (o *object) is(c class) bool { return o.class&c != 0 }

func (h *Heap) readAttributes(v Value, o *object) {
	const most = 10_000 // a longer list is a cycle
	cell := Value(h.field(v, attributesAt))
	for n := 0; h.TypeOf(cell) == Pairlist; n, cell = n+1, Value(h.field(cell, cdrAt)) {
		if h.Charge(valueFuel); n == most {
			stop(ErrCorrupt)
		}
		value, tag := Value(h.field(cell, carAt)), Value(h.field(cell, tagAt))
		switch string(h.name(Value(h.field(tag, printNameAt)))) {
		case "names":
			o.names = value
		case "dimnames":
			o.dimnames = value
		case "row.names":
			o.rowNames = value
		case "dim":
			o.dim = h.Vector(value, Integer)
		case "levels":
			if h.TypeOf(value) == Character {
				o.levels = h.Vector(value, Character)
			}
		case "class":
			o.class |= h.readClasses(h.Vector(value, Character))
		case arrayAttribute:
			o.class |= classArray
		}
	}
}

func (h *Heap) readClasses(names Vector) (found class) {
	for i := range names.Len {
		name := h.name(names.At(i))
		h.Charge(valueFuel + int64(len(name)))
		found |= classes[string(name)]
	}
	return found
}
