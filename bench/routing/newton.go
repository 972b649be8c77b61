package main

import (
	"math"
	"slices"

	"github.com/skillgate/skillgate/internal/core/route"
)

// shrinkage pulls weights that the examples say little about towards zero.
const shrinkage = 0.3

// chances returns each candidate's share of a softmax that also has "none of them".
func chances(e example, weights []float64) (each []float64) {
	total := 1.0
	for _, values := range e.signals {
		odds := 0.0
		for i, value := range values {
			odds += weights[i] * value
		}
		each = append(each, math.Exp(odds))
		total += each[len(each)-1]
	}
	for i := range each {
		each[i] /= total
	}
	return each
}

// likeliest returns the weights under which the right answers are likeliest,
// by Newton's method.
func likeliest(examples []example) []float64 {
	n := len(route.Signals())
	weights := make([]float64, n)
	for range 100 {
		gradient, curvature := make([]float64, n), make([][]float64, n)
		for i := range n {
			gradient[i], curvature[i] = -shrinkage*weights[i], make([]float64, n)
			curvature[i][i] = shrinkage
		}
		for _, e := range examples {
			addDerivatives(e, weights, gradient, curvature)
		}
		step := solve(curvature, gradient)
		longest := max(slices.Max(step), -slices.Min(step))
		for i := range n {
			weights[i] += step[i] / max(1, longest/2) // far from the optimum, a whole step overshoots
		}
		if longest < 1e-3 {
			break
		}
	}
	return weights
}

func addDerivatives(e example, weights, gradient []float64, curvature [][]float64) {
	each := chances(e, weights)
	rightChance := 0.0
	for c, chance := range each {
		if e.right[c] {
			rightChance += chance
		}
	}
	importance, mean := e.importance(), make([]float64, len(weights))
	for c, values := range e.signals {
		for i, value := range values {
			if e.right[c] {
				gradient[i] += importance * value * each[c] / rightChance
			}
			mean[i] += value * each[c]
			for j := range values {
				curvature[i][j] += importance * each[c] * value * values[j]
			}
		}
	}
	for i := range mean {
		gradient[i] -= importance * mean[i]
		for j := range mean {
			curvature[i][j] -= importance * mean[i] * mean[j]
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
