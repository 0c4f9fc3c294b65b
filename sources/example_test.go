package sources_test

import (
	"context"
	"fmt"
	"log"

	"ratetop/sources"
)

func Example() {
	session, err := sources.Open(sources.Config{Sources: []string{"../testdata/incidents/cron-pileup.jsonl"}})
	if err != nil {
		log.Fatal(err)
	}
	snapshot, err := session.Run(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range snapshot.Findings {
		fmt.Println(f.Rule, f.Key.Name)
	}
	// Output:
	// cron-pileup mall705
	// shared-key mall705
	// throttled mall705
}
