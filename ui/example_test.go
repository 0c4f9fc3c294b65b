package ui_test

import (
	"log"
	"os"

	"ratetop/model"
	"ratetop/ui"
)

func ExampleWriteWhatIf() {
	result := model.WhatIf{Caveats: []string{"No call was refused, so there is nothing to prevent."}}
	if err := ui.WriteWhatIf(os.Stdout, ui.Text, result); err != nil {
		log.Fatal(err)
	}
	// Output:
	// What if (simulated)
	//   Nothing was replayed.
	//   Note: No call was refused, so there is nothing to prevent.
}
