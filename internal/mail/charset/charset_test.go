package charset_test

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"ambit/internal/mail/charset"
	"ambit/internal/testkit"
)

func TestTextIsReadByItsLabelOrItsContent(t *testing.T) {
	for _, c := range []struct{ label, content, want string }{
		{"", "Sch\xf6ne Gr\xfc\xdfe", "Schöne Grüße"},
		{"", "\x93caf\xe9\x94 \x80 5", "“café” € 5"},
		{"", "caf\xe9", "café"},
		{"us-ascii", "na\xefve", "naïve"},
		{"US-ASCII", "naïve", "naïve"},
		{"made-up", "naïve", "naïve"},
		{"made-up", "plain", "plain"},
		{"", `Use <meta charset="koi8-r">, René`, `Use <meta charset="koi8-r">, René`},
		{"iso-8859-1", "\xff\xfea\x00\xe9\x00", "aé"},
		{"", "\xef\xbb\xbfa", "a"},
		{"MS949", "\xbe\xc8\xb3\xe7", "안녕"},
		{"x-windows-949", "\xbe\xc8\xb3\xe7", "안녕"},
		{"ks_c_5601-1987", "\xbe\xc8\xb3\xe7", "안녕"},
		{"cp932", "\x93\xfa\x96\x7b", "日本"},
		{"CP936", "\xb7\xa2\xc6\xb1", "发票"},
		{"cp850", "\x84", "ä"},
		{"8859_2", "\xb3", "ł"},
		{"unicode-1-1-utf-7", "Gr+APw-n", "Grün"},
		{"utf-8", "kept \uFFFD", "kept \uFFFD"},
	} {
		got, err := charset.Decode([]byte(c.content), c.label)
		if got != c.want || err != nil {
			t.Errorf("%q as %q gives %q and %v, want %q", c.content, c.label, got, err, c.want)
		}
	}
}

func TestPageMayNameItsOwnCharacterSet(t *testing.T) {
	for _, c := range []struct{ label, meta, content string }{{"", "koi8-r", "\xe4\xc1"}, {"utf-8", "koi8-r", "Да"}, {"", "us-ascii", "Да"}} {
		meta := `<meta charset="` + c.meta + `">`
		got, err := charset.DecodeHTML([]byte(meta+c.content), c.label)
		testkit.Must(t, err)
		testkit.Equal(t, got, meta+"Да")
	}
}

func TestStrayByteInUTF8CostsOnlyItself(t *testing.T) {
	got, err := charset.Decode([]byte("café\n-- \nListe f\xfcr alle"), "")
	testkit.Equal(t, got, "café\n-- \nListe f\uFFFDr alle")
	testkit.Contains(t, fmt.Sprint(err), "cannot be read as utf-8")
}

func TestUnlabelledUTF8IsRightWhereverItsFirstAccentFalls(t *testing.T) {
	for at := range 2100 {
		for _, end := range []string{"é", "’s fine", "👍", strings.Repeat("日本", 400)} {
			text := strings.Repeat("a", at) + end
			if got, err := charset.Decode([]byte(text), ""); got != text || err != nil {
				t.Fatalf("%q after %d bytes gives %v", end, at, err)
			}
		}
	}
}

func TestWhatCannotBeDecodedNamesItsCause(t *testing.T) {
	for _, c := range []struct{ label, content, want string }{
		{"utf-8", "caf\xe9 noir", "cannot be read as utf-8"},
		{"shift_jis", "\x93\xfa\x96", "cannot be read as shift_jis"},
		{"ISO-2022-KR", "\x1b$)Ctext", "cannot be read as iso-2022-kr"},
		{"", "\xf0\xd2\xc9\xd7\xc5\xd4", "names no character set"},
		{"", "\x1b$BF|K\\\x1b(B", "names no character set"},
		{"", "f\xfcr café", "names no character set"},
		{"x-made-up", "\xf0\xd2\xc9\xd7\xc5\xd4", `"x-made-up", is not known`},
	} {
		_, err := charset.Decode([]byte(c.content), c.label)
		testkit.Contains(t, fmt.Sprint(err), c.want)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte("<meta charset=gbk>\xb7\xa2"), "")
	f.Add([]byte("+APw-"), "utf-7")
	f.Fuzz(func(t *testing.T, content []byte, label string) {
		if text, _ := charset.Decode(content, label); !utf8.ValidString(text) {
			t.Fatalf("not UTF-8: %q", text)
		}
	})
}
