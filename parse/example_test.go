package parse_test

import (
	"fmt"
	"log"
	"strings"
	"time"

	"ratetop/parse"
)

func Example() {
	parser, err := parse.New(parse.Options{})
	if err != nil {
		log.Fatal(err)
	}
	splitter, worker, assembler := parser.NewSplitter(parse.Source{Name: "app.log"}), parser.NewWorker(), parser.NewAssembler()

	block, _ := splitter.Next(strings.NewReader("> GET /orders/42 HTTP/1.1\n< HTTP/1.1 429 Too Many Requests\n< Retry-After: 2\n"), 4096)
	worker.Parse(block)
	assembler.Assemble(block) // gives nothing yet: more headers could follow
	for _, call := range assembler.Flush(time.Now()) {
		fmt.Println(call.Endpoint.Value(), call.Class, call.Wait)
	}
	// Output: GET /orders/{id} throttled 2s
}
