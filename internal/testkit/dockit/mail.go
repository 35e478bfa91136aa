package dockit

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
)

// Part returns one that has a type, and perhaps more lines of header after that.
func Part(kind, body string) string { return "Content-Type: " + kind + "\n\n" + body }

// File returns a part that is an attachment.
func File(name, kind string, content []byte) string {
	var lines []string
	for chunk := range slices.Chunk(content, 57) {
		lines = append(lines, base64.StdEncoding.EncodeToString(chunk))
	}
	return Part(fmt.Sprintf("%s\nContent-Disposition: attachment; filename=%q\nContent-Transfer-Encoding: base64", kind, name), strings.Join(lines, "\n"))
}

// Multipart returns a part that holds others.
func Multipart(subtype string, parts ...string) string {
	boundary := fmt.Sprintf("b%d.", len(strings.Join(parts, ""))) // longer or later than that of any part within
	return Part(fmt.Sprintf("multipart/%s; boundary=%q", subtype, boundary), "--"+boundary+"\n"+strings.Join(parts, "\n--"+boundary+"\n")+"\n--"+boundary+"--\n")
}

// Hostile returns, by name, parts that are small and that take a parser gigabytes or minutes.
func Hostile() map[string]string {
	var unclosed, nested strings.Builder
	for i := range 400 {
		fmt.Fprintf(&unclosed, "<b a=%d>", i)
	}
	for i := range 20_000 {
		fmt.Fprintf(&nested, "Content-Type: multipart/mixed; boundary=b%d\n\n--b%[1]d\n", i)
	}
	return map[string]string{
		"link": Part("text/html", "<p><a href='https://x.test/"+strings.Repeat("a", 100_000)+"'>"+strings.Repeat("<p>x", 10_000)),
		"bold": Part("text/html", "<p>"+unclosed.String()+strings.Repeat("<p>x", 40_000)),
		"rules": Part("text/html", "<style>"+strings.Repeat("q div div{display:none}", 2000)+"</style>"+
			strings.Repeat("<div>", 500)+strings.Repeat("<div>x</div>", 3000)),
		"nested": nested.String() + "\nx",
	}
}

// The ids of TNEF's attributes, with their types.
const (
	TNEFCodePage       = 0x00069007
	TNEFBody           = 0x0002800C
	TNEFProperties     = 0x00069003
	TNEFAttachStart    = 0x00069002
	TNEFAttachTitle    = 0x00018010
	TNEFAttachData     = 0x0006800F
	TNEFAttachProperty = 0x00069005
)

// Numbers returns each in four bytes, the lowest first.
func Numbers(all ...int) string {
	var out []byte
	for _, n := range all {
		out = binary.LittleEndian.AppendUint32(out, uint32(n))
	}
	return string(out)
}

// TNEF returns a winmail.dat that has some attributes.
func TNEF(attributes ...string) []byte {
	return []byte(Numbers(0x223E9F78) + "\x01\x00" + strings.Join(attributes, ""))
}

// Attribute returns one of TNEF's, with no valid checksum.
func Attribute(id int, value string) string {
	return "\x01" + Numbers(id, len(value)) + value + "\x00\x00"
}

// Property returns one of MAPI's whose value varies in length. Its tag is its id and its type.
func Property(tag int, value string) string {
	return Numbers(tag, 1, len(value)) + value + strings.Repeat("\x00", (4-len(value)%4)%4)
}

// TNEFFile returns the attributes of an attachment.
func TNEFFile(name, content string) string {
	return Attribute(TNEFAttachStart, strings.Repeat("\x00", 14)) + Attribute(TNEFAttachTitle, name+"\x00") + Attribute(TNEFAttachData, content)
}
