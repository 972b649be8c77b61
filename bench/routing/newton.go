package main

import (
	"math"
	"slices"

	"github.com/skillgate/skillgate/internal/core/route"
)

// shrinkage pulls weights that the examples say little about towards zero.
const shrinkage = 0.12

// chances returns each candidate's share of a softmax that also has "none of them", and that share.
func chances(e example, weights *route.Signals) (each []float64, none float64) {
	total := 1.0
	for c := range e.signals {
		odds := 0.0
		for i, value := range &e.signals[c] {
			odds += weights[i] * value
		}
		each = append(each, math.Exp(odds))
		total += each[c]
	}
	for c := range each {
		each[c] /= total
	}
	return each, 1 / total
}

// likeliest changes the free weights to those under which the right answers
// are likeliest, by Newton's method.
func likeliest(examples []example, weights route.Signals, free []int) route.Signals {
	for range 100 {
		gradient := make([]float64, len(free))
		curvature := make([][]float64, len(free))
		for i, signal := range free {
			gradient[i] = -shrinkage * weights[signal]
			curvature[i] = make([]float64, len(free))
			curvature[i][i] = shrinkage
		}
		for _, e := range examples {
			addDerivatives(e, &weights, free, gradient, curvature)
		}
		step := solve(curvature, gradient)
		longest := max(slices.Max(step), -slices.Min(step))
		for i, signal := range free {
			weights[signal] += step[i] / max(1, longest/2) // far from the optimum, a whole step overshoots
		}
		if longest < 5e-3 {
			break
		}
	}
	return weights
}

func addDerivatives(e example, weights *route.Signals, free []int, gradient []float64, curvature [][]float64) {
	each, none := chances(e, weights)
	rightChance := 0.0
	if e.noneIsRight {
		rightChance = none
	}
	for c, chance := range each {
		if e.right[c] {
			rightChance += chance
		}
	}
	mean := make([]float64, len(free))
	for c, chance := range each {
		values := &e.signals[c]
		for i, signal := range free {
			if e.right[c] {
				gradient[i] += e.importance * values[signal] * chance / rightChance
			}
			mean[i] += values[signal] * chance
			if scale := e.importance * chance * values[signal]; scale != 0 {
				for j, other := range free {
					curvature[i][j] += scale * values[other]
				}
			}
		}
	}
	for i := range mean {
		gradient[i] -= e.importance * mean[i]
		for j := range mean {
			curvature[i][j] -= e.importance * mean[i] * mean[j]
		}
	}
}

// solve returns x such that a·x = b, for a positive definite a. It spoils both.
func solve(a [][]float64, b []float64) []float64 {
	for i := range b {
		for row := range b {
			if factor := a[row][i] / a[i][i]; row != i {
				for column := range b {
					a[row][column] -= factor * a[i][column]
				}
				b[row] -= factor * b[i]
			}
		}
	}
	for i := range b {
		b[i] /= a[i][i]
	}
	return b
}
