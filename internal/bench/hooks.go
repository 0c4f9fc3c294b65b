//go:build unix

package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strconv"

	"ratetop/sources/capture"
)

// hookedCalls is how many calls a program makes to show what one costs.
const hookedCalls = 2000

// clients take a URL and a number of calls.
var clients = []struct {
	name    string
	command []string
}{
	{"Node, fetch", []string{"node", "-e", `(async () => {
		for (let i = 0; i < process.argv[2]; i++) await (await fetch(process.argv[1] + i, { headers: { authorization: 'Bearer bench-token' } })).text();
	})()`}},
	{"Python, requests", []string{"/usr/bin/python3", "-c", `import sys, requests
session = requests.Session()
for i in range(int(sys.argv[2])): session.get(sys.argv[1] + str(i), headers={"Authorization": "Bearer bench-token"})`}},
}

// hooks measures the CPU time that the hooks of `ratetop run` add to a program.
func (b *bench) hooks() {
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Api-Call-Limit", "1/40")
		w.Header().Set("X-Request-Id", "0123456789abcdef")
		if r.URL.Path == "/refused" { // the hooks search an error's body
			http.Error(w, `{"message":"You have exceeded a secondary rate limit. Please wait a few minutes before you try again."}`, http.StatusForbidden)
		}
	}))
	defer api.Close()
	file := must(capture.Create(""))
	defer func() { check(file.Close()) }()
	variables := must(file.Environment(nil, ""))

	for _, client := range clients {
		command := func(variables []string, path string, calls int) []string {
			words := append(append([]string{"env"}, variables...), client.command...)
			return append(words, api.URL+path+"?limit=100&offset=", strconv.Itoa(calls))
		}
		atStart, perCall := "a hook's CPU at start, "+client.name, "a hook's CPU a call, "+client.name
		if warmUp := command(variables, "/orders", 1); exec.Command(warmUp[0], warmUp[1:]...).Run() != nil {
			row(atStart, "-", "20", "", "it is not installed")
			row(perCall, "-", "0.3", "", "it is not installed")
			continue
		}
		t := inTurn(b.runs, command(nil, "/", 0), command(variables, "/", 0),
			command(nil, "/orders", hookedCalls), command(variables, "/orders", hookedCalls),
			command(nil, "/refused", hookedCalls), command(variables, "/refused", hookedCalls))
		start := t[1].cpu - t[0].cpu
		row(atStart, fmt.Sprintf("%.0f ms", 1000*start), "20", "", fmt.Sprintf("%.0f ms without", 1000*t[0].cpu))
		for i, name := range []string{perCall, perCall + ", refused"} {
			alone, hooked := t[2+2*i].cpu, t[3+2*i].cpu
			row(name, fmt.Sprintf("%.2f ms", 1000*(hooked-alone-start)/hookedCalls), "0.3", "",
				fmt.Sprintf("%.2f ms without", 1000*(alone-t[0].cpu)/hookedCalls))
		}
	}
}
