package pdf

import (
	"cmp"
	"slices"
	"strings"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/responses"

	"ambit/internal/mail/message"
)

// maxStamp is about the most bytes of text that a scanner adds to a page, such as its own name.
const maxStamp = 60

type page struct {
	pdfium pdfium.Pdfium
	ref    requests.Page
}

func (f *file) page(number int) page {
	return page{pdfium: f.pdfium, ref: requests.Page{ByIndex: &requests.PageByIndex{Document: f.ref, Index: number - 1}}}
}

// read returns the text of a page, and whether the page has to be seen as a picture.
func (p page) read() (text string, isScan bool, err error) {
	found, err := p.pdfium.GetPageTextStructured(&requests.GetPageTextStructured{Page: p.ref, Mode: requests.GetPageTextStructuredModeChars})
	if err != nil {
		return "", false, err
	}
	mendDirection(found.Chars)
	printed := message.Tidy(layOut(linesOf(found.Chars)))
	if len(printed) <= maxStamp {
		kinds, err := p.objects()
		if err != nil {
			return printed, false, err
		}
		isScan = printed == "" && len(kinds) > 0 || slices.Contains(kinds, enums.FPDF_PAGEOBJ_IMAGE)
	}
	added, err := p.additions()
	return message.Tidy(printed + "\n\n" + strings.Join(added, "\n")), isScan, err
}

// objects returns the kinds of the first things that a page draws.
func (p page) objects() ([]enums.FPDF_PAGEOBJ, error) {
	count, err := p.pdfium.FPDFPage_CountObjects(&requests.FPDFPage_CountObjects{Page: p.ref})
	if err != nil {
		return nil, err
	}
	var kinds []enums.FPDF_PAGEOBJ
	for i := range min(count.Count, 100) {
		object, err := p.pdfium.FPDFPage_GetObject(&requests.FPDFPage_GetObject{Page: p.ref, Index: i})
		if err != nil {
			return nil, err
		}
		kind, err := p.pdfium.FPDFPageObj_GetType(&requests.FPDFPageObj_GetType{PageObject: object.PageObject})
		if err != nil {
			return nil, err
		}
		kinds = append(kinds, kind.Type)
	}
	return kinds, nil
}

// additions returns what people have put on a page, which is not part of its text: comments, and entries in a form.
func (p page) additions() ([]string, error) {
	count, err := p.pdfium.FPDFPage_GetAnnotCount(&requests.FPDFPage_GetAnnotCount{Page: p.ref})
	if err != nil {
		return nil, err
	}
	var lines []string
	hasForm := false
	for i := range count.Count {
		kind, text, err := p.annotation(i)
		if err != nil { // an entry that is no annotation, which viewers pass over too
			continue
		}
		hasForm = hasForm || kind == enums.FPDF_ANNOT_SUBTYPE_WIDGET
		if text != "" && !slices.Contains(withoutComment, kind) {
			lines = append(lines, "Comment: "+text)
		}
	}
	if !hasForm {
		return lines, nil
	}
	form, err := p.pdfium.GetForm(&requests.GetForm{Page: p.ref})
	if err != nil {
		return lines, err
	}
	for _, field := range form.Fields {
		if entry := entryIn(field); entry != "" {
			lines = append(lines, "Form field "+cmp.Or(field.ToolTip, field.Name)+": "+entry)
		}
	}
	return lines, nil
}

// withoutComment are the annotations whose contents only describe them, or repeat another's.
var withoutComment = []enums.FPDF_ANNOTATION_SUBTYPE{enums.FPDF_ANNOT_SUBTYPE_WIDGET, enums.FPDF_ANNOT_SUBTYPE_LINK, enums.FPDF_ANNOT_SUBTYPE_POPUP}

func (p page) annotation(index int) (kind enums.FPDF_ANNOTATION_SUBTYPE, contents string, err error) {
	found, err := p.pdfium.FPDFPage_GetAnnot(&requests.FPDFPage_GetAnnot{Page: p.ref, Index: index})
	if err != nil {
		return 0, "", err
	}
	defer p.pdfium.FPDFPage_CloseAnnot(&requests.FPDFPage_CloseAnnot{Annotation: found.Annotation}) //nolint:errcheck // it only frees memory
	subtype, err := p.pdfium.FPDFAnnot_GetSubtype(&requests.FPDFAnnot_GetSubtype{Annotation: found.Annotation})
	if err != nil {
		return 0, "", err
	}
	value, err := p.pdfium.FPDFAnnot_GetStringValue(&requests.FPDFAnnot_GetStringValue{Annotation: found.Annotation, Key: "Contents"})
	if err != nil { // it has none
		return subtype.Subtype, "", nil
	}
	return subtype.Subtype, strings.TrimSpace(value.Value), nil
}

// entryIn returns "" for a field that has not been filled in.
func entryIn(field responses.FormField) string {
	switch {
	case field.IsChecked != nil && !*field.IsChecked:
		return ""
	case len(field.Values) > 0:
		return strings.Join(field.Values, ", ")
	case field.Value != nil && *field.Value != "":
		return *field.Value
	case field.IsChecked != nil:
		return "ticked"
	}
	return ""
}
