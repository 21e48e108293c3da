// Command server is the application of the example kv: a store in memory, with a full copy in each replica. It is its own client too.
//
//	server run | server set KEY VALUE | server get KEY | server settings
package main

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"strings"
)

const port = "8080"

func main() {
	log.SetFlags(0)
	var err error
	switch words := append(os.Args, "", "", ""); words[1] {
	case "run":
		err = run()
	case "set":
		err = ask(http.MethodPut, "/keys/"+words[2], words[3])
	case "get":
		err = ask(http.MethodGet, "/keys/"+words[2], "")
	case "settings":
		err = ask(http.MethodGet, "/settings", "")
	default:
		err = fmt.Errorf("%q is none of run, set, get and settings", words[1])
	}
	if err != nil {
		log.Fatal(err)
	}
}

func ask(method, path, body string) error {
	answer, err := call(method, "localhost", path, body)
	fmt.Println(answer)
	return err
}

func call(method, host, path, body string) (string, error) {
	request, err := http.NewRequest(method, "http://"+host+":"+port+path, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	response, err := client.Do(request)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s: %s", response.Status, answer)
	}
	return string(answer), err
}
