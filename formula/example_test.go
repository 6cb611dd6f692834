package formula_test

import (
	"context"
	"fmt"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/formula"
)

func ExampleParseTOML() {
	m, err := formula.ParseTOML("disc.toml", []byte(`
minimize = "100*(y - x^2)^2 + (1 - x)^2"
[variables]
x = { start = -1.2, lower = -2, upper = 2 }
y = { start = 1 }
[subject_to]
disc = "x^2 + y^2 <= 1"`))
	if err != nil {
		fmt.Println(err)
		return
	}
	r, err := m.Solve(context.Background(), nadir.Options{})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Printf("%.4f %.4f\n", r.X, r.Multipliers)
	// Output: [0.7864 0.6177] [0.1215]
}

func ExampleError() {
	_, err := formula.ParseRelation("width*heihgt <= 4", formula.NewScope("variable", []string{"width", "height"}))
	fmt.Println(err)
	// Output:
	// unknown variable "heihgt"; the nearest is "height"
	//     width*heihgt <= 4
	//           ^
}
