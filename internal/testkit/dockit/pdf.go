package dockit

import (
	"bytes"
	"compress/zlib"
	"fmt"
	"strings"
)

// PDF returns a file with a page for each stream of drawing operators. The font F is Helvetica.
func PDF(pages ...string) []byte {
	var kids []string
	objects := []string{"<< /Type /Catalog /Pages 2 0 R >>", "", "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>"}
	for _, page := range pages {
		number := len(objects) + 1
		kids = append(kids, fmt.Sprint(number, " 0 R"))
		objects = append(objects,
			fmt.Sprintf("<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] /Resources << /Font << /F 3 0 R >> >> /Contents %d 0 R >>", number+1),
			fmt.Sprintf("<< /Length %d >>\nstream\n%s\nendstream", len(page), page))
	}
	objects[1] = fmt.Sprintf("<< /Type /Pages /Kids [%s] /Count %d >>", strings.Join(kids, " "), len(pages))
	return pdfOf(objects)
}

// EndlessPDF returns a small file whose one page keeps a PDF engine busy for many minutes, in little memory.
func EndlessPDF() []byte {
	var packed bytes.Buffer
	w := zlib.NewWriter(&packed)
	_, _ = w.Write(bytes.Repeat([]byte("q Q "), 2<<20)) // a buffer takes everything
	_ = w.Close()
	page := strings.Repeat("/X Do ", 5000)
	return pdfOf([]string{
		"<< /Type /Catalog /Pages 2 0 R >>",
		"<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
		"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] /Resources << /XObject << /X 5 0 R >> >> /Contents 4 0 R >>",
		fmt.Sprintf("<< /Length %d >>\nstream\n%s\nendstream", len(page), page),
		fmt.Sprintf("<< /Subtype /Form /BBox [0 0 9 9] /Filter /FlateDecode /Length %d >>\nstream\n%s\nendstream", packed.Len(), &packed),
	})
}

// pdfOf numbers the objects from 1. The first is the catalogue.
func pdfOf(objects []string) []byte {
	out := bytes.NewBufferString("%PDF-1.4\n")
	var offsets strings.Builder
	for i, object := range objects {
		fmt.Fprintf(&offsets, "%010d 00000 n \n", out.Len())
		fmt.Fprintf(out, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	fmt.Fprintf(out, "xref\n0 %d\n0000000000 65535 f \n%strailer\n<< /Size %[1]d /Root 1 0 R >>\nstartxref\n%[3]d\n%%%%EOF\n", len(objects)+1, &offsets, out.Len())
	return out.Bytes()
}

// TextAt draws a text of ten points, which must have no parenthesis.
func TextAt(x, y int, text string) string {
	return fmt.Sprintf("BT /F 10 Tf %d %d Td (%s) Tj ET\n", x, y, text)
}

// TablePage draws a title and a table.
func TablePage(title string, rows [][]string) string {
	var page strings.Builder
	page.WriteString(TextAt(50, 800, title))
	for i, row := range rows {
		for j, cell := range row {
			page.WriteString(TextAt(50+150*j, 760-16*i, cell))
		}
	}
	return page.String()
}

// ScannedPage draws a picture whose left half is black, and no text.
const ScannedPage = "q 595 0 0 842 0 0 cm BI /W 2 /H 1 /CS /G /BPC 8 /F /AHx ID 00ff> EI Q"
