package mail_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/emersion/go-imap/v2"
	"pgregory.net/rapid"

	"ambit/internal/mail"
	"ambit/internal/store"
	"ambit/internal/testkit"
	"ambit/internal/testkit/mailkit"
)

func TestSearchFindsWhatPeopleType(t *testing.T) {
	t.Parallel()
	testkit.OnBothDatabases(t, func(t *testing.T, database store.Options) {
		s := mailkit.InProcess(t, mailkit.Quirks{})
		other := s.SignIn(t, mailkit.Help)
		other.Deliver("INBOX", letter{Subject: "vi", Text: "Gửi HÓA ĐƠN, Łódź, Straße, Søren", From: "Ann Sample <ann@example.org>"}, "To_Do")
		other.Deliver("INBOX", letter{Subject: "ja", Text: "請求書をお送りします。ガス代", From: "jo.ann@example.org.test"}, "toxdo")
		other.Deliver("INBOX", letter{Subject: "zh", Text: "请查收发票ABC123", Header: "List-Id: <news.example.org>\nCc: boss@example.com\n"})
		other.Deliver("INBOX", letter{Subject: "long", Text: strings.Repeat("the cat and the dog\n", 10_000) + "the very end has_attachment f_ann"})
		other.Deliver("Old Work", withFile("file", "bytes"))
		other.Deliver("Spam", letter{Subject: "junk", Text: "hoa don"})
		s.SignIn(t, mailkit.Sales).Deliver("INBOX", letter{Subject: "foreign", Text: "hoa don"}, "To_Do")
		d := newDesk(t, database).connect(s.URL(), mailkit.Help).connect(s.URL(), mailkit.Sales).syncOnce()

		for want, queries := range map[string][]string{
			"vi": {
				"hoa don", "“hóa đơn”", "LODZ strasse soren", "from:ann@example.org", "from:<ANN@example.org>", `from:"ann sample"`, "From: ann sample",
				"label:to_do", "hoa - don", "hoa AND don", "hoa NOT cat",
			},
			"ja":      {"請求書", "ガス", "ｶﾞｽ", "from:example.org.test"},
			"zh":      {"发票", "abc123", "is:list", "to:boss", "cc:boss@example.com"},
			"long":    {`"the very end"`, `"dog the very"`},
			"file":    {"has:attachment", "filename:report", "filename:q3-report.txt", `in:"old work"`},
			"junk":    {"in:spam", "in:junk hoa"},
			"ja vi":   {"from:ann", "subject:(vi OR ja)"},
			"junk vi": {"hoa in:anywhere"},
			"": {
				"カス", "求請", `"don hoa"`, `"vi ann"`, "to:ann", "in:trash", `"'; DROP TABLE mail_words; --"`, "NEAR(a b) x*", "label:'", "label:to", "subject:hoa",
				"before:2024-03-01", "after:2024/3/2", "https://example.org/x",
			},
		} {
			for _, q := range queries {
				if got := strings.Join(slices.Sorted(slices.Values(d.subjects(q))), " "); got != want {
					t.Errorf("%s finds %q, want %q", q, got, want)
				}
			}
		}
		_, _, err := d.box().Threads(t.Context(), mail.Listing{Query: "in:wark"})
		wantError(t, err, `folder "wark" not found`, "Old Work")
		_, next, _ := d.box().Threads(t.Context(), mail.Listing{Limit: 1})
		_, _, err = d.box().Threads(t.Context(), mail.Listing{Query: "hoa", Cursor: next})
		wantError(t, err, "cursor")
	})
}

// A sample is a message as the naive model sees it.
type sample struct {
	thread, day int
	text        string
	folders     []string
	flags       []imap.Flag
}

// A condition is a query with what it means.
type condition struct {
	text  string
	holds func(sample) bool
}

var vocabulary = strings.Fields("red green blue pink")

func drawCondition(t *rapid.T, depth int) condition {
	word := rapid.SampledFrom(vocabulary)
	flagged := func(text string, flag imap.Flag, want bool) condition {
		return condition{text, func(s sample) bool { return slices.Contains(s.flags, flag) == want }}
	}
	switch kind := rapid.IntRange(0, 7+min(depth, 1)*6).Draw(t, "kind"); kind {
	case 0, 1:
		phrase := strings.Join(rapid.SliceOfN(word, 1, 2).Draw(t, "words"), " ")
		return condition{`"` + phrase + `"`, func(s sample) bool { return strings.Contains(s.text, phrase) }}
	case 2:
		return flagged("is:unread", imap.FlagSeen, false)
	case 3:
		return flagged("is:starred", imap.FlagFlagged, true)
	case 4:
		text := rapid.SampledFrom([]string{"label:work", "(label:a OR label:WORK OR label:wor OR label:w_rk OR label:e)"}).Draw(t, "labels")
		return flagged(text, "work", true)
	case 5:
		folder := rapid.SampledFrom([]string{"INBOX", "Work"}).Draw(t, "folder")
		return condition{"in:" + folder, func(s sample) bool { return slices.Contains(s.folders, folder) }}
	case 6, 7:
		day := rapid.IntRange(1, 801).Draw(t, "day")
		date := time.Date(2024, 3, 1+day, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
		return condition{[]string{"after:", "before:"}[kind-6] + date, func(s sample) bool { return s.day >= day == (kind == 6) }}
	case 8, 9:
		a := drawCondition(t, depth-1)
		return condition{"-" + a.text, func(s sample) bool { return !a.holds(s) }}
	case 10:
		a, b := drawCondition(t, depth-1), drawCondition(t, depth-1)
		return condition{"(" + a.text + " OR " + b.text + ")", func(s sample) bool { return a.holds(s) || b.holds(s) }}
	}
	a, b := drawCondition(t, depth-1), drawCondition(t, depth-1)
	return condition{"(" + a.text + " " + b.text + ")", func(s sample) bool { return a.holds(s) && b.holds(s) }}
}

func TestSearchAgreesWithANaiveModelOnEveryPage(t *testing.T) {
	t.Parallel()
	s, random := mailkit.InProcess(t, mailkit.Quirks{}), rand.New(rand.NewPCG(1, 1))
	other := s.SignIn(t, mailkit.Help)
	var samples []sample // oldest first, over two years
	for i := range 110 {
		m := sample{thread: random.IntN(25), day: 800 - (110-i)*(110-i)/16, folders: [][]string{{"INBOX"}, {"Work"}, {"INBOX", "Work"}}[random.IntN(3)]}
		for range 3 {
			m.text += vocabulary[random.IntN(len(vocabulary))] + " "
		}
		m.flags = slices.DeleteFunc([]imap.Flag{imap.FlagSeen, imap.FlagFlagged, "work"}, func(imap.Flag) bool { return random.IntN(2) == 0 })
		for _, folder := range m.folders {
			other.Deliver(folder, letter{Subject: fmt.Sprint("t", m.thread), ID: fmt.Sprint(i), References: []string{fmt.Sprint("t", m.thread)}, Minute: m.day*24*60 + i, Text: m.text}, m.flags...)
		}
		samples = append(samples, m)
	}
	testkit.OnBothDatabases(t, func(t *testing.T, database store.Options) {
		d := newDesk(t, database).connect(s.URL(), mailkit.Help).syncOnce()
		testkit.Property(t, func(t *rapid.T) {
			d.t = t
			for range 3 {
				c := drawCondition(t, 3)
				var got []string
				for _, thread := range d.list(mail.Listing{Query: c.text, Limit: rapid.IntRange(1, 12).Draw(t, "limit")}) {
					got = append(got, thread.Subject)
				}
				if want := c.subjectsAmong(samples); !slices.Equal(got, want) {
					t.Fatalf("%s\n got %v\nwant %v", c.text, got, want)
				}
			}
		})
	})
}

// subjectsAmong returns the threads that have a matching sample, newest first.
func (c condition) subjectsAmong(samples []sample) (subjects []string) {
	for _, m := range slices.Backward(samples) {
		subject := fmt.Sprint("t", m.thread)
		if c.holds(m) && !slices.Contains(subjects, subject) {
			subjects = append(subjects, subject)
		}
	}
	return subjects
}

func TestLongPhraseIsFoundOnlyWhole(t *testing.T) {
	t.Parallel()
	s := mailkit.InProcess(t, mailkit.Quirks{})
	const first, second = "a b c d e f g h i j k l", "m n o p q r s t u v w x"
	other := s.SignIn(t, mailkit.Help)
	other.Deliver("INBOX", letter{Subject: "whole", Text: first + " " + second})
	other.Deliver("INBOX", letter{Subject: "swapped", Text: second + " " + first})
	d := synced(t, s)
	testkit.Equal(t, d.subjects(`"`+first+" "+second+`"`), []string{"whole"})
	testkit.Equal(t, d.subjects(`-"`+first+" "+second+`"`), []string{"swapped"})
	testkit.Equal(t, len(d.subjects(`"`+first+" z "+second+`"`)), 0)
	testkit.Equal(t, len(d.subjects(`-"`+first+" z "+second+`"`)), 2)
}
