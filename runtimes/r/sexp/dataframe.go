package sexp

import (
	"fmt"

	"github.com/petri-run/petri/api"
)

type frame struct {
	columns []column
	rows    int
}

type column struct {
	key []byte
	object
	// nested is set if the column is itself a data frame.
	nested *frame
}

// rowNamesKey is where jsonlite puts row names that are text.
const rowNamesKey = "_row"

func (w *Walker) dataFrame(o *object) {
	held := w.held
	f := w.readFrame(o, 0)
	w.sequence(f.rows, false, func(i int) { w.row(f, i) })
	w.held = held
}

func (w *Walker) readFrame(o *object, depth int) *frame {
	const columnBytes, leastRoom = 256, 16 << 20
	if depth == api.MaxJSONDepth {
		stop(fmt.Errorf("%s nests deeper than %d levels", w.Root, api.MaxJSONDepth))
	}
	f, keys := new(frame), w.keys(o)
	for i := range o.Len {
		w.Charge(4 * valueFuel)
		c := column{key: keys.next(i), object: w.object(o.At(i))}
		if w.held += columnBytes + len(c.key); w.held > max(leastRoom, 4*w.MaxBytes) {
			stop(ErrTooLarge)
		}
		if c.is(classTimeFields) {
			stop(ErrNotPlain)
		}
		if c.is(classDataFrame) && c.Type == List {
			c.nested = w.readFrame(&c.object, depth+1)
		}
		f.columns = append(f.columns, c)
	}
	if o.rowNames == 0 {
		return f
	}
	names := w.object(o.rowNames)
	f.rows = names.Len
	if names.Type == Integer && names.Len == 2 && names.word(0) == naInteger { // R's short form of 1:n
		f.rows = int(max(names.number(1), -names.number(1)))
	}
	if names.Type == Character && !w.areRowNumbers(names.Vector) && keys.taken.add([]byte(rowNamesKey)) < 0 {
		f.columns = append(f.columns, column{key: []byte(rowNamesKey), object: names})
	}
	return f
}

func (w *Walker) areRowNumbers(names Vector) bool {
	for i := range names.Len {
		if w.Charge(2 * valueFuel); !isInteger(w.Text(names.At(i))) {
			return false
		}
	}
	return true
}

func (w *Walker) row(f *frame, i int) {
	w.descend()
	w.Sink.OpenObject()
	for j := range f.columns {
		switch c := &f.columns[j]; {
		case c.nested != nil:
			w.key(c.key)
			w.row(c.nested, i)
		case c.dim.Len > 1:
			w.key(c.key)
			w.array(&c.object, 1, i, int(c.dim.word(0)))
		case w.Gaps == GapsAsJSONLite && w.gap(&c.object, i) != "":
			w.Charge(valueFuel)
		default:
			w.key(c.key)
			w.element(&c.object, i)
		}
	}
	w.ascend()
}
