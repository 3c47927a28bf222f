// Command crabrix is the Crabrix command line. With no arguments it serves MCP
// on standard input and output. It needs Node.js on the PATH.
package main

import (
	"context"
	"fmt"
	"os"

	"crabrix"
)

func main() {
	cmd, err := crabrix.Command(context.Background(), os.Args[1:]...)
	if err == nil {
		err = become(cmd)
	}
	fmt.Fprintln(os.Stderr, err)
	os.Exit(1)
}
