package testkit

import (
	"flag"
	"strconv"
	"sync"
	"testing"

	"pgregory.net/rapid"
)

// Property checks a property on the same random inputs in every run. To try
// others, pass -rapid.seed and -rapid.checks to go test.
func Property(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	Must(t, fixSeed())
	rapid.Check(t, property)
}

// fixSeed sets the seed once, before any property reads it, so that properties can run in parallel.
var fixSeed = sync.OnceValue(func() error {
	if flag.Lookup("rapid.seed").Value.String() != "0" {
		return nil
	}
	return flag.Set("rapid.seed", "1")
})

// PropertyOf is [Property] with another number of inputs than the usual 100. It sets a flag meanwhile, so its test must not be parallel.
func PropertyOf(t *testing.T, checks int, property func(*rapid.T)) {
	t.Helper()
	if f := flag.Lookup("rapid.checks"); f.Value.String() == f.DefValue {
		Must(t, f.Value.Set(strconv.Itoa(checks)))
		defer func() { Must(t, f.Value.Set(f.DefValue)) }()
	}
	Property(t, property)
}
