package dataset_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/nadir/nadir/dataset"
)

func ExampleRead() {
	file := strings.NewReader(`Flats for rent

area;town;rent
31,5;Lyon;640 €
58;Nice;1.150 €
?;Lyon;720 €
44,5;Pau;510 €
`)
	opt := dataset.Options{Target: "rent", Missing: dataset.Drop}
	data, err := dataset.Read(context.Background(), dataset.Reader("flats.csv", file), opt)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(data.Summary())
	fmt.Println(data.Names, data.Y)
	// Output:
	// flats.csv: 3 rows, 3 columns; categories "town"; dropped 1 row with a missing value
	// [area town=Nice town=Pau] [640 1150 510]
}

func ExampleReadFile() {
	data, err := dataset.ReadFile("../examples/loans.csv", dataset.Options{Target: "default"})
	if err != nil {
		log.Fatal(err)
	}
	train, test := data.SplitLast(200)
	fmt.Println(train.Rows(), test.Rows(), data.Names)
	// Output: 800 200 [income utilization late inquiries home=own home=rent]
}
