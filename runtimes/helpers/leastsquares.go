package helpers

import "math"

// leastSquares is a QR factorization that takes one row at a time, by Givens
// rotations. It is as stable as a library's and, unlike one, can be charged for
// and stopped between rows. The normal equations would lose twice the digits.
type leastSquares struct {
	c *call
	k int
	// r has k rows: the triangular factor, and then the rotated response.
	r []float64
	// row is for the caller to fill before each add: k predictors, then the response.
	row []float64
	// largest is each predictor's largest magnitude.
	largest []float64
}

func newLeastSquares(c *call, k int) *leastSquares {
	return &leastSquares{c: c, k: k, r: c.newNumbers(k * (k + 1)), row: c.newNumbers(k + 1), largest: c.newNumbers(k)}
}

func (s *leastSquares) reset() {
	clear(s.r)
	clear(s.largest)
}

func (s *leastSquares) factorRow(j int) []float64 { return s.r[j*(s.k+1):][:s.k+1] }

func (s *leastSquares) add() {
	row := s.row
	for j := range s.largest {
		s.largest[j] = max(s.largest[j], math.Abs(row[j]))
	}
	for j := range s.k {
		if s.c.spend(2*functionFuel + (s.k-j)*passFuel); row[j] == 0 {
			continue
		}
		factor := s.factorRow(j)
		length := math.Sqrt(factor[j]*factor[j] + row[j]*row[j])
		if length < 1e-150 || length > 1e150 { // the squares are out of range, so take the slow way
			length = math.Hypot(factor[j], row[j])
		}
		cos, sin := factor[j]/length, row[j]/length
		for i := j; i <= s.k; i++ {
			factor[i], row[i] = cos*factor[i]+sin*row[i], cos*row[i]-sin*factor[i]
		}
	}
}

// independent reports whether predictor j adds more than rounding error to those before it.
func (s *leastSquares) independent(j int) bool {
	return math.Abs(s.factorRow(j)[j]) > 1e-11*s.largest[j]
}

// solve writes the coefficients, with 0 for a predictor that is not
// independent, and reports whether all were.
func (s *leastSquares) solve(coefficients []float64) (unique bool) {
	unique = true
	for j := s.k - 1; j >= 0; j-- {
		s.c.spend(s.k * passFuel)
		if !s.independent(j) {
			coefficients[j], unique = 0, false
			continue
		}
		factor := s.factorRow(j)
		rest := factor[s.k]
		for i := j + 1; i < s.k; i++ {
			rest -= factor[i] * coefficients[i]
		}
		coefficients[j] = rest / factor[j]
	}
	return unique
}

// solveOrNaN gives NaN for every coefficient unless the solution is unique.
func (s *leastSquares) solveOrNaN() []float64 {
	coefficients := s.c.newNumbers(s.k)
	if !s.solve(coefficients) {
		for j := range coefficients {
			coefficients[j] = nan
		}
	}
	return coefficients
}

// variances returns the diagonal of the inverse of the normal matrix, which is
// the squared lengths of the rows of the factor's inverse. It overwrites the response.
func (s *leastSquares) variances() []float64 {
	diagonal := s.c.newNumbers(s.k)
	for column := range s.k {
		for j := range s.k {
			s.factorRow(j)[s.k] = 0
		}
		s.factorRow(column)[s.k] = 1
		for j, v := range s.solveOrNaN() {
			diagonal[j] += v * v
		}
	}
	return diagonal
}

func residualSquares(c *call, ys, fitted []float64) (total float64) {
	for from, to := range c.pieces(len(ys), passFuel) {
		for i := from; i < to; i++ {
			total += (ys[i] - fitted[i]) * (ys[i] - fitted[i])
		}
	}
	return total
}

// explained is the coefficient of determination, which constant data lacks.
func explained(residual, total float64) float64 {
	if total == 0 {
		return nan
	}
	return 1 - residual/total
}
