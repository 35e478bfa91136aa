package pdf

import (
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/klippa-app/go-pdfium/responses"
)

// A char is one character with its place. The characters of one glyph share a place.
type char = *responses.GetPageTextStructuredChar

// mendDirection puts each word of a right-to-left script in the order that it is read.
// PDFium does that for most files, but turns the words of some the wrong way.
func mendDirection(chars []char) {
	for start := 0; start < len(chars); start++ {
		end := start
		for end < len(chars) && isRightToLeft(chars[end]) {
			end++
		}
		if word := chars[start:end]; isBackwards(word) {
			slices.Reverse(word)
		}
		start = end
	}
}

func isRightToLeft(c char) bool {
	r, _ := utf8.DecodeRuneInString(c.Text)
	return r >= 0x590 && r < 0x700 && unicode.In(r, unicode.L, unicode.Mn) // Hebrew and Arabic
}

// isBackwards reports whether the characters of a word run from left to right. So do those of a word that is all one glyph.
func isBackwards(word []char) bool {
	if len(word) < 2 {
		return false
	}
	first := word[0]
	last := word[len(word)-1]
	isLevel := first.Angle == 0 // not turned on its side or its head
	return isLevel && first.PointPosition.Left <= last.PointPosition.Left
}
