package plot

import (
	"bytes"
	"math"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/petri-run/petri/api"
)

const (
	maxSparks  = 12
	minNumbers = 3
	// maxPoints is about as many as a small plot has pixels.
	maxPoints = 400
)

// Spark is a small plot of an array of numbers.
type Spark struct {
	// Pointer says where the array is.
	Pointer, Data string
	Length        int
	Least, Most   string
}

// Sparks plots the first arrays in a JSON value that hold only numbers and nulls.
func Sparks(value []byte) (sparks []Spark) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(value), api.LenientJSON)
	// A numeric array holds no other, so only the innermost open one can be.
	var values []float64
	numeric := false
	for len(sparks) < maxSparks {
		token, err := decoder.ReadToken()
		if err != nil {
			break
		}
		switch kind := token.Kind(); {
		case kind == '[':
			values, numeric = values[:0], true
		case kind == '0' && numeric:
			number, _ := token.Float() // one out of range is the largest that is in it
			values = append(values, max(-math.MaxFloat64, min(number, math.MaxFloat64)))
		case kind == 'n' && numeric:
			values = append(values, math.NaN())
		case kind == ']' && numeric:
			if spark, ok := sparkOf(values); ok {
				spark.Pointer = string(decoder.StackPointer())
				sparks = append(sparks, spark)
			}
			numeric = false
		default:
			numeric = false
		}
	}
	return sparks
}

func sparkOf(values []float64) (Spark, bool) {
	least, most, numbers := extremes(values)
	if numbers < minNumbers {
		return Spark{}, false
	}
	points := thin(values)
	// Halves, since the difference of two doubles may be too large for one.
	spread := values[most]/2 - values[least]/2
	data := line(points, func(i int, value float64) (x, y float64) {
		if y = height / 2; spread > 0 {
			y = height - (value/2-values[least]/2)/spread*height
		}
		return float64(i) / float64(len(points)-1) * width, y
	})
	return Spark{Data: data, Length: len(values), Least: Number(values[least]), Most: Number(values[most])}, true
}

// extremes finds the positions of the least and the greatest number, and counts the numbers.
func extremes(values []float64) (least, most, numbers int) {
	for i, value := range values {
		if math.IsNaN(value) {
			continue
		}
		if numbers++; numbers == 1 || value < values[least] {
			least = i
		}
		if numbers == 1 || value > values[most] {
			most = i
		}
	}
	return least, most, numbers
}

// thin keeps the extremes of each stretch, so that no spike is lost.
func thin(values []float64) (points []float64) {
	if len(values) <= maxPoints {
		return values
	}
	for stretch := range slices.Chunk(values, 2*len(values)/maxPoints+1) {
		least, most, _ := extremes(stretch)
		points = append(points, stretch[min(least, most)], stretch[max(least, most)])
	}
	return points
}
