package helpers

import "math"

func naturalLogarithm(c *call) { putLogarithm(c, math.Log) }

func commonLogarithm(c *call) { putLogarithm(c, log10) }

func putLogarithm(c *call, logarithm func(float64) float64) {
	if v := c.numberOrNaN(0); v > 0 {
		c.putNumber(logarithm(v))
	} else {
		c.putNumber(nan)
	}
}

// log10 is exact for powers of ten, where math.Log10(1000) falls just short of 3.
func log10(v float64) float64 {
	logarithm := math.Log10(v)
	if whole := math.Round(logarithm); isFinite(whole) && math.Pow10(int(whole)) == v {
		return whole
	}
	return logarithm
}

func round(c *call) {
	v, digits := nan, 2.0
	if !c.args[0].isArray() {
		v = c.numberOrNaN(0)
	}
	if c.given > 1 {
		digits = c.numberOrNaN(1)
	}
	// Only positive powers of ten are exact, so negative digits divide.
	scale := math.Pow(10, math.Abs(digits))
	switch {
	case math.IsNaN(digits):
		v = nan
	case digits < 0:
		if v = roundHalfUp(v / scale); v != 0 {
			v *= scale
		}
	case math.Abs(v*scale) < 1<<53: // beyond that there is no fraction to round
		v = roundHalfUp(v*scale) / scale
	}
	c.putNumber(v)
}

func roundHalfUp(v float64) float64 {
	whole := math.Floor(v)
	// The conversion keeps a fused multiply-add from rounding v differently.
	if float64(v)-whole >= 0.5 {
		return whole + 1
	}
	return whole
}

func sunAngle(c *call) {
	const degree = math.Pi / 180
	sinRoll, cosRoll := math.Sincos(c.number(0) * degree)
	sinPitch, cosPitch := math.Sincos(c.number(1) * degree)
	sinCompass, cosCompass := math.Sincos(c.number(2) * degree)
	sinAzimuth, cosAzimuth := math.Sincos(c.number(3) * degree)
	sinAltitude, cosAltitude := math.Sincos(c.number(4) * degree)

	x, y, z := cosRoll*sinPitch, -sinRoll, cosRoll*cosPitch
	x, y = x*cosCompass-y*sinCompass, x*sinCompass+y*cosCompass
	// Rounding can carry the product of two unit vectors just past 1.
	cosine := max(-1, min(1, x*cosAzimuth*cosAltitude+y*sinAzimuth-z*cosAzimuth*sinAltitude))

	c.putObject(2)
	c.putField("angle", math.Acos(cosine)/degree)
	c.putField("percent", cosine)
}
