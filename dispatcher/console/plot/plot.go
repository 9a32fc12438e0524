// Package plot lays out numbers as SVG paths in a box of 1000 by 100, which the
// page stretches. Labels are left to HTML, so that they keep their size.
package plot

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
)

const (
	width, height = 1000, 100
	gridSteps     = 4
	axisLabels    = 5
)

// Series has a value for each step of a plot, or NaN where there is none.
type Series struct {
	Name string
	// Colour is a class of the style sheet.
	Colour string
	Values []float64
}

// Plot is ready to be drawn.
type Plot struct {
	Title, Caption string
	Paths          []Path
	// Ticks label the grid from the top down, and Axis the steps from left to right.
	Ticks, Axis []string
	Columns     []Column
	Empty       bool
}

// Path draws one series.
type Path struct{ Name, Class, Data string }

// Column is the stretch of one step, with the text that hovering shows.
type Column struct {
	X, Width float64
	Tip      string
}

// Spec is what to plot. No value may be negative.
type Spec struct {
	Title, Caption string
	// Steps label the values.
	Steps  []string
	Series []Series
	Format func(float64) string
	// Units are the sizes of what Format counts in, ascending. Ticks are round in them.
	Units []float64
	// Whole keeps fractions out of the ticks.
	Whole bool
}

// Bars stacks the series.
func (s Spec) Bars() Plot {
	totals := make([]float64, len(s.Steps))
	for _, series := range s.Series {
		for i, value := range series.Values {
			totals[i] += value
		}
	}
	p, top := s.frame(highest(totals))
	p.Empty = highest(totals) == 0
	clear(totals)
	step := width / float64(len(s.Steps))
	for _, series := range s.Series {
		var data strings.Builder
		for i, value := range series.Values {
			if value > 0 {
				// The least height keeps a rare failure in sight.
				bar := max(value/top*height, 0.6)
				fmt.Fprintf(&data, "M%.1f %.2fv-%.2fh%.1fv%.2fz", (float64(i)+0.12)*step, height-totals[i], bar, 0.76*step, bar)
				totals[i] += bar
			}
		}
		p.Paths = append(p.Paths, Path{series.Name, "bars " + series.Colour, data.String()})
	}
	return p
}

// Lines draws each series as a line, which breaks where it has no value.
func (s Spec) Lines() Plot {
	most := 0.0
	for _, series := range s.Series {
		most = max(most, highest(series.Values))
	}
	p, top := s.frame(most)
	p.Empty = true
	step := width / float64(len(s.Steps))
	for _, series := range s.Series {
		data := line(series.Values, func(i int, value float64) (x, y float64) { return (float64(i) + 0.5) * step, height - value/top*height })
		p.Paths, p.Empty = append(p.Paths, Path{series.Name, "line " + series.Colour, data}), p.Empty && data == ""
	}
	return p
}

// line gives a value with no neighbour a short stroke of its own.
func line(values []float64, place func(i int, value float64) (x, y float64)) string {
	var data strings.Builder
	for i, value := range values {
		if math.IsNaN(value) {
			continue
		}
		switch x, y := place(i, value); {
		case i > 0 && !math.IsNaN(values[i-1]):
			fmt.Fprintf(&data, "L%.1f %.1f", x, y)
		case i+1 < len(values) && !math.IsNaN(values[i+1]):
			fmt.Fprintf(&data, "M%.1f %.1f", x, y)
		default:
			fmt.Fprintf(&data, "M%.1f %.1fh10", x-5, y)
		}
	}
	return data.String()
}

func (s Spec) frame(most float64) (p Plot, top float64) {
	p = Plot{Title: s.Title, Caption: s.Caption}
	unit := 1.0
	for _, size := range s.Units {
		if most >= 2*size {
			unit = size
		}
	}
	tick := roundUp(most/gridSteps/unit) * unit
	if s.Whole {
		tick = math.Ceil(tick)
	}
	for i := gridSteps; i > 0; i-- {
		p.Ticks = append(p.Ticks, s.Format(tick*float64(i)))
	}
	p.Ticks = append(p.Ticks, "0")
	for i := range axisLabels {
		p.Axis = append(p.Axis, s.Steps[(2*i+1)*len(s.Steps)/(2*axisLabels)])
	}
	step := width / float64(len(s.Steps))
	for i, tip := range s.Steps {
		for _, series := range s.Series {
			if !math.IsNaN(series.Values[i]) {
				tip += fmt.Sprintf("\n%s: %s", series.Name, s.Format(series.Values[i]))
			}
		}
		p.Columns = append(p.Columns, Column{math.Round(float64(i)*step*10) / 10, math.Round(step*10) / 10, tip})
	}
	return p, tick * gridSteps
}

func highest(values []float64) (most float64) {
	for _, value := range values {
		if value > most {
			most = value
		}
	}
	return most
}

// roundUp returns the least round number that is not below value.
func roundUp(value float64) float64 {
	if value <= 0 {
		return 1
	}
	power := math.Pow(10, math.Floor(math.Log10(value)))
	for _, factor := range []float64{1, 1.5, 2, 3, 4, 5, 6, 8} {
		if factor*power >= value {
			return factor * power
		}
	}
	return 10 * power
}

// Number keeps three significant digits.
func Number(value float64) string {
	text := strconv.FormatFloat(value, 'g', 3, 64)
	if rounded, _ := strconv.ParseFloat(text, 64); math.Abs(rounded) >= 1000 && math.Abs(rounded) < 1e12 {
		return humanize.Commaf(rounded)
	}
	return text
}

// Compact is [Number] with k, M or G in place of zeros.
func Compact(value float64) string {
	scaled, prefix := humanize.ComputeSI(value)
	if value < 1000 {
		return Number(value)
	}
	return Number(scaled) + prefix
}
