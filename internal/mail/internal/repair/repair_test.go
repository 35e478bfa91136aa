package repair_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"

	"github.com/emersion/go-imap/v2/imapclient"

	"ambit/internal/mail/internal/repair"
	"ambit/internal/testkit"
)

// recorded is a connection that gives what a server once sent.
type recorded struct {
	net.Conn
	io.Reader
}

func (r recorded) Read(p []byte) (int, error) { return r.Reader.Read(p) }
func (recorded) Close() error                 { return nil }

func repaired(sent string) (lines string, unreadable []string, err error) {
	c := repair.New(recorded{Reader: strings.NewReader("* OK\r\n" + sent + "\r\n")})
	c.ExpectMessages()
	all, err := io.ReadAll(c)
	return strings.TrimSpace(strings.TrimPrefix(string(all), "* OK\r\n")), c.TakeUnreadable(), err
}

// reported are lines that servers send, and what each becomes. The code that mends each names its source.
var reported = map[string]string{
	`* 1 FETCH (UID 4 FLAGS (\Seen OIB-Seen-[Gmail]/Trash work))`:     `* 1 FETCH (UID 4 FLAGS (\Seen work))`,
	`* OK [PERMANENTFLAGS (\Seen [Gmail]/x \*)] Flags permitted.`:     `* OK [PERMANENTFLAGS (\Seen \*)] Flags permitted.`,
	`* FLAGS (\Seen [Gmail]/x)`:                                       ``,
	`* 1 FETCH (UID 4 MODSEQ (-1) FLAGS ())`:                          `* 1 FETCH (UID 4 FLAGS ())`,
	`* 1 FETCH (UID 4 RFC822.SIZE 9.3736e+06)`:                        `* 1 FETCH (UID 4 RFC822.SIZE 9373600)`,
	`* 1 FETCH (UID 4 INTERNALDATE "00-Jan-0000 00:00:00 +0000")`:     `* 1 FETCH (UID 4)`,
	`* 1 FETCH (UID 4 BODY[] NIL X-UNKNOWN (a (b)))`:                  `* 1 FETCH (UID 4)`,
	"* 1 FETCH (X {2}\r\nab UID 4 BODY[]<0> {3}\r\nx)\n)":             "* 1 FETCH (UID 4 BODY[] {3}\r\nx)\n)",
	`[COPYUID 14 1:2 7:8]`:                                            `* OK [COPYUID 14 1:2 7:8]`,
	`* [COPYUID 14 1 7] Moved`:                                        `* OK [COPYUID 14 1 7] Moved`,
	`* OK [COPYUID 14  ] done`:                                        `* OK COPYUID 14  ] done`,
	`* OK [UIDNEXT -1] Predicted`:                                     `* OK UIDNEXT -1] Predicted`,
	`* LIST () "/" "&BBAEMQQyACYEMwQ0BDU-"`:                           `* LIST () "/" "&BBAEMQQy-&-&BDMENAQ1-"`,
	`* LIST (\HasNoChildren) "|" R&D`:                                 `* LIST (\HasNoChildren) "|" "R&-D"`,
	`* LIST () "\" "Entwürfe"`:                                        `* LIST () "\\" "Entw&APw-rfe"`,
	"* LIST () \"/\" {5}\r\na \"b\"":                                  `* LIST () "/" "a \"b\""`,
	`* STATUS Sent Items (MESSAGES 2 UIDNEXT -1 HIGHESTMODSEQ 5 X y)`: `* STATUS "Sent Items" (MESSAGES 2 HIGHESTMODSEQ 5)`,
	`* ID ("name" NIL)`:                                               ``,
	`* SEARCH 1 2 `:                                                   ``,
	``:                                                                ``,
}

func TestKnownFaultsAreMended(t *testing.T) {
	for sent, want := range reported {
		got, unreadable, _ := repaired(sent)
		testkit.Equal(t, got, want)
		testkit.Equal(t, unreadable, nil)
	}
}

func TestWhatCannotBeMendedIsNamedAndCostsNothingElse(t *testing.T) {
	for sent, named := range map[string]string{
		`* 7 FETCH (UID x)`:              "message number 7",
		"* 7 FETCH (FLAGS ( {3}\r\n* 9)": "message number 7",
		`* LIST Broken`:                  `the folder "Broken"`,
		`* 99999999999999999999 EXISTS`:  `the answer "99999999999999999999 EXISTS"`,
	} {
		got, unreadable, _ := repaired(sent + "\r\n* 3 EXISTS")
		testkit.Equal(t, unreadable, []string{named})
		testkit.Equal(t, strings.HasSuffix(got, "* 3 EXISTS"), true)
	}
}

func TestMessageOfTheWrongLengthIsNeverWhole(t *testing.T) {
	got, _, err := repaired("* 1 FETCH (UID 4 BODY[] {3}\r\nabcdef)")
	testkit.Equal(t, strings.HasSuffix(got, "\nab"), true)
	testkit.Contains(t, err.Error(), "not of the length")
}

func TestEndlessLineIsRefused(t *testing.T) {
	_, _, err := repaired("* OK " + strings.Repeat("x", 2<<20))
	testkit.Contains(t, err.Error(), "more than 1 MiB")
}

// FuzzClientParsesWhateverIsRepaired finds what would still close the connection from the client's side.
func FuzzClientParsesWhateverIsRepaired(f *testing.F) {
	for sent := range reported {
		f.Add(sent)
	}
	f.Fuzz(func(t *testing.T, sent string) {
		endsConnection := strings.Contains(strings.ToUpper(sent), "BYE")
		answersACommand := strings.Contains("\n"+sent, "\n+") || strings.Contains("\n"+sent, "\nT")
		if _, _, err := repaired(sent); endsConnection || answersACommand || !errors.Is(err, io.EOF) {
			return
		}
		near, far := net.Pipe()
		go func() {
			defer far.Close()
			fmt.Fprint(far, "* PREAUTH [CAPABILITY IMAP4rev1] ready\r\n")
			_, _ = bufio.NewReader(far).ReadString('\n')
			fmt.Fprint(far, sent, "\r\nT1 OK done\r\n")
		}()
		client := imapclient.New(repair.New(near), nil)
		defer client.Close()
		err := client.Noop().Wait()
		if _, hasEnded := errors.AsType[*repair.Failure](err); err != nil && !hasEnded && !strings.Contains(sent, "{") {
			t.Fatal(err)
		}
	})
}
