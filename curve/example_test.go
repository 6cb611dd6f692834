package curve_test

import (
	"context"
	"fmt"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/curve"
)

func Example() {
	m, err := curve.Parse("rate = top*dose/(half + dose)", []string{"top", "half"})
	if err != nil {
		fmt.Println(err)
		return
	}
	data := curve.Table(map[string][]float64{
		"dose": {0.5, 1, 2, 4, 8, 16},
		"rate": {19, 34, 51, 65, 81, 88},
	})
	fit, err := m.Fit(context.Background(), data, curve.Spec{Start: []float64{1, 1}}, nadir.Options{})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Printf("%.2f ± %.2f\n", fit.X, fit.Inference.StdErrors)
	// Output: [99.39 1.97] ± [1.56 0.10]
}
