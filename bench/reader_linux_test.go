package bench

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"ambit/internal/mail"
	"ambit/internal/testkit"
	"ambit/internal/testkit/dockit"
	"ambit/internal/testkit/mailkit"
	"ambit/internal/testkit/wire"
)

// peakWithReaders adds up the peaks of a server and of the readers that it has running.
func peakWithReaders(b *testing.B, pid int) float64 {
	total := peakMegabytes(b, pid)
	for _, id := range testkit.Readers(pid) {
		total += peakMegabytes(b, id)
	}
	return total
}

// watchMemory samples the resident size of a server and its readers together, until the function that it returns gives the peak.
func watchMemory(pid int) (stop func() (megabytes float64)) {
	var peak float64
	var watching sync.WaitGroup
	done := make(chan struct{})
	watching.Go(func() {
		for {
			var total float64
			for _, id := range append(testkit.Readers(pid), pid) {
				var size, resident float64
				pages, _ := os.ReadFile(fmt.Sprintf("/proc/%d/statm", id)) // a reader that has ended counts for nothing
				_, _ = fmt.Sscan(string(pages), &size, &resident)
				total += resident * float64(os.Getpagesize()) / (1 << 20)
			}
			peak = max(peak, total)
			select {
			case <-done:
				return
			case <-time.After(10 * time.Millisecond):
			}
		}
	})
	return func() float64 {
		close(done)
		watching.Wait()
		return peak
	}
}

// threadWith waits until a query finds a thread whose JSON has a part.
func threadWith(b *testing.B, r reader, query, part string) (thread *mail.Thread) {
	testkit.Eventually(b, query+" has "+part, func() bool {
		time.Sleep(20 * time.Millisecond)
		found := wire.Structured[page](b, r.Tool("listThreads", wire.Raw(fmt.Sprintf(`{"query": %q}`, query)))).Threads
		if len(found) == 0 {
			return false
		}
		answer := r.Tool("getThread", wire.Raw(`{"threadId": "`+found[0].ID+`"}`))
		thread = wire.Structured[mail.Thread](b, answer)
		return strings.Contains(answer.OK(b).Text(), part)
	})
	return thread
}

func BenchmarkReader(b *testing.B) {
	d := mailbox(b, 100)
	r, _, _ := syncAmbit(b, testkit.Build(b), "SQLite", d)
	other, stop := d.SignIn(b, mailkit.Help), watchMemory(r.pid)
	deliver := func(subject, part string) time.Time {
		other.Deliver("INBOX", mailkit.Letter{Subject: subject}.With(part))
		return time.Now()
	}

	start := deliver("invoice", dockit.File("a.pdf", "application/pdf", dockit.PDF(dockit.TablePage("Invoice ZX81", dockit.Invoice()))))
	id := threadWith(b, r, "ZX81", "a.pdf").Messages[0].Attachments[0].ID
	amount("From delivery to the first PDF being found, which compiles PDFium", time.Since(start).Seconds(), "s", 0)
	ms := timeCalls(b, map[string]call{"read": {r, "readAttachment", `{"attachmentId": "` + id + `"}`, nil}})
	amount("`readAttachment` of a one-page PDF after that", ms["read"], "ms", 100)

	hostile := dockit.Hostile()
	hostile["bomb"] = dockit.File("bomb.docx", "application/octet-stream", dockit.ZipBomb(b))
	var slowest time.Duration
	for _, name := range slices.Sorted(maps.Keys(hostile)) {
		start := deliver(name, hostile[name])
		threadWith(b, r, "subject:"+name, `"problem"`)
		slowest = max(slowest, time.Since(start))
	}
	amount("From delivery to a `problem`, for the slowest of five hostile messages", slowest.Seconds(), "s", 10)
	amount("Peak memory of the server and its readers in all of that", stop(), "MB", 700)
}
