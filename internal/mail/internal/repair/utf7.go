package repair

import (
	"encoding/base64"
	"encoding/binary"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// Folder names travel in the modified UTF-7 of RFC 3501 section 5.1.3. The client's own codec
// is not exported, and refuses all but the one standard spelling of each name.

var modifiedBase64 = base64.NewEncoding("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+,").WithPadding(base64.NoPadding)

// decodeUTF7 takes whatever is not UTF-7 for itself, such as the "&" of "R&D" or a name in UTF-8.
func decodeUTF7(spelt string) string {
	var name strings.Builder
	for spelt != "" {
		if text, rest, isShifted := cutShifted(spelt); isShifted {
			name.WriteString(text)
			spelt = rest
			continue
		}
		r, size := utf8.DecodeRuneInString(spelt)
		if size == 1 { // so that two names which are not UTF-8 stay two names
			r = rune(spelt[0])
		}
		name.WriteRune(r)
		spelt = spelt[size:]
	}
	return name.String()
}

// cutShifted decodes the "&…-" that a name starts with, if it does.
func cutShifted(spelt string) (text, rest string, isShifted bool) {
	afterShift, isShifted := strings.CutPrefix(spelt, "&")
	if !isShifted {
		return "", "", false
	}
	end := strings.IndexAny(afterShift, "-&")
	if end < 0 || afterShift[end] != '-' {
		return "", "", false
	}
	if end == 0 {
		return "&", afterShift[1:], true
	}
	decoded, err := modifiedBase64.DecodeString(afterShift[:end])
	if err != nil || len(decoded)%2 != 0 {
		return "", "", false
	}
	units := make([]uint16, len(decoded)/2)
	for i := range units {
		units[i] = binary.BigEndian.Uint16(decoded[2*i:])
	}
	return string(utf16.Decode(units)), afterShift[end+1:], true
}

func encodeUTF7(name string) string {
	isPlain := func(r rune) bool { return r >= ' ' && r <= '~' }
	var spelt strings.Builder
	for name != "" {
		end := strings.IndexFunc(name, isPlain)
		if end == 0 {
			spelt.WriteString(strings.ReplaceAll(name[:1], "&", "&-"))
			name = name[1:]
			continue
		}
		if end < 0 {
			end = len(name)
		}
		var encoded []byte
		for _, unit := range utf16.Encode([]rune(name[:end])) {
			encoded = binary.BigEndian.AppendUint16(encoded, unit)
		}
		spelt.WriteString("&" + modifiedBase64.EncodeToString(encoded) + "-")
		name = name[end:]
	}
	return spelt.String()
}
