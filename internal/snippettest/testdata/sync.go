package main

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
)

func main() {
	roots := x509.NewCertPool()
	ca, _ := os.ReadFile("ca.pem")
	roots.AppendCertsFromPEM(ca)
	client := &http.Client{Transport: ratetopTransport{&http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}}
	for args := os.Args[1:]; len(args) > 0; args = args[3:] {
		request, _ := http.NewRequest("POST", args[0], strings.NewReader("private question"))
		request.Header.Set(args[1], args[2])
		response, err := client.Do(request)
		if err != nil {
			fmt.Println("failed")
			continue
		}
		body, _ := io.ReadAll(response.Body)
		fmt.Println(string(body))
	}
}
