package matrix_test

import (
	"fmt"
	"log"

	"github.com/nadir/nadir/matrix"
)

func ExampleJoin() {
	age, err := matrix.NewColumns(3, [][]float64{{30, 40, 50}})
	if err != nil {
		log.Fatal(err)
	}
	region, err := matrix.NewOneHot(2, []int32{1, -1, 0})
	if err != nil {
		log.Fatal(err)
	}
	x, err := matrix.Join(age, region)
	if err != nil {
		log.Fatal(err)
	}
	product := make([]float64, 3)
	x.Mul(product, []float64{1, 100, 200}, 0, 3)
	fmt.Println(product)
	// Output: [230 40 150]
}
