package rtf_test

import (
	"testing"
	"unicode/utf8"

	"ambit/internal/mail/reader/internal/rtf"
	"ambit/internal/testkit"
)

var samples = map[string]rtf.Body{
	`{\rtf1{\fonttbl{\f0 Arial;}}{\*\generator X}\b One\b0\par` + "\r\n" + `T\{w\}o\tab caf\'e9}`:         {Text: "One\nT{w}o\tcafé"},
	`{\rtf1\ansicpg1251{\fonttbl{\f1\fcharset128 M;}}\'c4\'e0 {\f1\'93\'fa}\'c4}`:                         {Text: "Да 日Д"},
	`{\rtf1 \u8364?5 {\uc2\u26085\'93\'fa}\u-10179?\u-8704?}`:                                             {Text: "€5 日😀"},
	`{\rtf1 a{\v hidden}{\pict\bin2 }}}b{\field{\*\fldinst X}{\fldrslt c}}}`:                              {Text: "abc"},
	`{\rtf1\fromhtml1{\*\htmltag84 <b>}\htmlrtf {\b x\htmlrtf0 a\htmlrtf }\htmlrtf0 {\*\htmltag92 </b>}}`: {Text: "<b>a</b>", IsHTML: true},
}

func TestTextIsWhatIsShown(t *testing.T) {
	for source, want := range samples {
		got, err := rtf.Parse([]byte(source))
		testkit.Must(t, err)
		testkit.Equal(t, got, want)
	}
}

func FuzzRTF(f *testing.F) {
	for source := range samples {
		f.Add([]byte(source))
	}
	f.Fuzz(func(t *testing.T, source []byte) {
		if body, _ := rtf.Parse(source); !utf8.ValidString(body.Text) {
			t.Fatalf("not UTF-8: %q", body.Text)
		}
	})
}
