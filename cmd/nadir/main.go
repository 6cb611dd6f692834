// Command nadir fits models and minimises functions under constraints. Run "nadir --help" for its commands.
package main

import (
	"os"

	"github.com/nadir/nadir/internal/cli"
)

func main() { os.Exit(cli.Main()) }
