package main

import (
	"strings"
	"testing"
)

func TestATakenPortIsAnErrorUnlessAnyWillDo(t *testing.T) {
	taken, err := bind("127.0.0.1:0", false)
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	address := taken.Addr().String()
	if _, err := bind(address, false); err == nil || !strings.Contains(err.Error(), "--listen") {
		t.Errorf("got %v, want an error that names the next step", err)
	}
	other, err := bind(address, true)
	if err != nil {
		t.Fatal(err)
	}
	defer other.Close()
	if got := other.Addr().String(); got == address || !strings.HasPrefix(got, "127.0.0.1:") {
		t.Errorf("got %s, want another port on loopback", got)
	}
}
