package bench

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"ambit/internal/testkit"
	"ambit/internal/testkit/mailkit"
	"ambit/internal/testkit/serverkit"
)

func BenchmarkArrivalToWebhook(b *testing.B) {
	ambit := testkit.Build(b)
	onBothDatabases(b, func(b *testing.B, database string) {
		d := mailbox(b, 20_000)
		r, _, _ := syncAmbit(b, ambit, database, d)
		receiver := serverkit.StartReceiver(b)
		posted := make(chan time.Time, 1)
		receiver.Answer(func(http.ResponseWriter, serverkit.Post) bool {
			posted <- time.Now()
			return true
		})
		add := r.ambit.Command(b, strings.Fields("webhook add admin@example.com --key bench --name bench --events mail.received --secret-stdin --url "+receiver.URL)...)
		add.Stdin = strings.NewReader(serverkit.WebhookSecret)
		testkit.Output(b, add)

		other := d.SignIn(b, mailkit.Help)
		var waits []float64
		for i := range 20 {
			time.Sleep(time.Duration(i) * 70 * time.Millisecond) // so that arrivals fall at every point of any cycle
			start := time.Now()
			other.Deliver("INBOX", mailkit.Letter{Subject: fmt.Sprint("new ", i)})
			waits = append(waits, (<-posted).Sub(start).Seconds())
		}
		amount("Mail on "+database+": from arrival in Dovecot to a webhook", median(waits), "s", 1)
		amount("The slowest of 20", slices.Max(waits), "s", 1)
	})
}
