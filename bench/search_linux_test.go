package bench

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/emersion/go-imap/v2"

	"ambit/internal/testkit"
	"ambit/internal/testkit/mailkit"
	"ambit/internal/testkit/wire"
)

// labelEach gives every message some of ten labels.
func labelEach(b *testing.B, d *mailkit.Dovecot, n uint32) {
	c := d.SignIn(b, mailkit.Help)
	defer c.Close()
	_, err := c.Select("INBOX", nil).Wait()
	testkit.Must(b, err)
	for i := range uint32(10) {
		label := &imap.StoreFlags{Op: imap.StoreFlagsAdd, Silent: true, Flags: []imap.Flag{imap.Flag(fmt.Sprint("used", i))}}
		testkit.Must(b, c.Store(imap.SeqSet{{Start: 1 + i*n/10, Stop: min(n, (i+2)*n/10)}}, label, nil).Close())
	}
}

// timeSearch returns the median, in milliseconds, for a query that finds nothing and so has looked at everything.
func timeSearch(b *testing.B, r reader, query string) float64 {
	var times []float64
	for range 5 {
		start := time.Now()
		found := wire.Structured[page](b, r.Tool("listThreads", wire.Rawf(`{"query": %q}`, query)))
		times = append(times, time.Since(start).Seconds()*1000)
		testkit.Equal(b, len(found.Threads), 0)
	}
	return median(times)
}

func BenchmarkLongQueries(b *testing.B) {
	const messages = 55_000
	ambit := testkit.Build(b)
	d := mailbox(b, messages)
	labelEach(b, d, messages)
	var labels, words []string
	for i := range 99 {
		labels = append(labels, fmt.Sprint("label:unused", i))
	}
	random := rand.New(rand.NewPCG(5, 6))
	for range 399 { // as many as a query has room for
		words = append(words, word(random.Uint64N(10)))
	}
	phraseOf := func(n int) string { return `"` + strings.Join(words[:n], " ") + `"` }
	onBothDatabases(b, func(b *testing.B, database string) {
		r, _, _ := syncAmbit(b, ambit, database, d)
		ratio("Mail on "+database+": 99 labels joined by OR on 55,000 messages, beside two",
			timeSearch(b, r, strings.Join(labels, " OR ")), timeSearch(b, r, strings.Join(labels[:2], " OR ")), "ms", 2)
		ratio("A phrase of 399 common words, beside one of 12", timeSearch(b, r, phraseOf(len(words))), timeSearch(b, r, phraseOf(12)), "ms", 2)
	})
}

func BenchmarkEveryMailbox(b *testing.B) {
	const mailboxes = 20
	ambit := testkit.Build(b)
	var servers []*mailkit.Dovecot // since one takes only so many connections of an account
	for range mailboxes / 4 {
		servers = append(servers, mailbox(b, 10_000))
	}
	onBothDatabases(b, func(b *testing.B, database string) {
		r, _, _ := syncAmbit(b, ambit, database, servers[0])
		for i := 1; i < mailboxes; i++ {
			r.connect(b, servers[i%len(servers)], fmt.Sprintf("box%d@example.com", i))
		}
		for wire.Structured[page](b, r.answer(r.Tool("listThreads", `{"connection": "*"}`))).Syncing {
			time.Sleep(time.Second)
		}
		ms := timeCalls(b, map[string]call{
			"one":   {r, "listThreads", `{"query": "%s"}`, searchWords()},
			"every": {r, "listThreads", `{"query": "%s", "connection": "*"}`, searchWords()},
		})
		ratio("Mail on "+database+": a search of 20 mailboxes of 10,000 messages, beside one", ms["every"], ms["one"], "ms", 10)
	})
}
