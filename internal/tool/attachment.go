package tool

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"ambit/internal/access"
	"ambit/internal/mail"
	"ambit/internal/mail/charset"
	"ambit/internal/mail/message"
	"ambit/internal/textfile"
	"ambit/internal/words"
)

// How many bytes of an attachment one result holds. Base64 takes about a token for each.
const textPartSize, binaryPartSize = 36_000, 18_000

type readAttachmentInput struct {
	AttachmentID string `json:"attachmentId" jsonschema:"An id from getThread."`
	Offset       int    `json:"offset,omitempty" jsonschema:"The nextOffset of the part before."`
	Page         int    `json:"page,omitempty" jsonschema:"A PDF's page to see as a picture, from 1."`
	onConnection
}

type readAttachmentOutput struct {
	Connection string `json:"connection"`
	Notice     string `json:"notice"`
	mail.Excerpt
}

var readAttachment = declareOnMailbox(needs(access.ThreadsRead), Info{
	Name: "readAttachment", Title: "Read an attachment", ReadOnly: true, OpenWorld: true,
	Description: "Read an email's attachment as text, with its tables: PDF, DOCX, XLSX, PPTX, CSV, HTML, a calendar, a message or plain text. " +
		"A picture or a scanned page comes as an image. A long one comes in parts.",
}, func(ctx context.Context, r *request, box *mail.Mailbox, in readAttachmentInput) (any, error) {
	r.audit.Detail = in.AttachmentID
	excerpt, err := box.ReadAttachment(ctx, in.AttachmentID, in.Offset, in.Page)
	if err != nil {
		return nil, err
	}
	out := readAttachmentOutput{Connection: r.connection(), Notice: untrusted, Excerpt: excerpt}
	if len(excerpt.Pictures) == 0 {
		return out, nil
	}
	return withImages(out, excerpt.Pictures...)
})

// withImages returns data as the text of a document that has pictures.
func withImages(data any, pictures ...message.Picture) (Document, error) {
	text, err := json.Marshal(data)
	doc := Document{Text: []string{string(text)}}
	for _, p := range pictures {
		doc.Images = append(doc.Images, Image(p))
	}
	return doc, err
}

type attachmentInput struct {
	AttachmentID string `json:"attachmentId" jsonschema:"An id from getThread."`
	Offset       int    `json:"offset,omitempty" jsonschema:"The nextOffset of the part before."`
	onConnection
}

type attachmentOutput struct {
	Connection string `json:"connection"`
	Notice     string `json:"notice"`
	mail.Attachment
	Offset     int    `json:"offset"`
	NextOffset int    `json:"nextOffset,omitempty"`
	Text       string `json:"text,omitempty"`
	Base64     string `json:"base64,omitempty"`
}

var getAttachment = declareOnMailbox(needs(access.ThreadsRead), Info{
	Name: "getAttachment", Title: "Get an attachment's bytes", ReadOnly: true, OpenWorld: true,
	Description: "Get an email's attachment, byte for byte: a picture as an image, UTF-8 text as text, and anything else as base64. A long one comes in parts. " +
		"To read a document, use readAttachment.",
}, func(ctx context.Context, r *request, box *mail.Mailbox, in attachmentInput) (any, error) {
	r.audit.Detail = in.AttachmentID
	a, err := box.Attachment(ctx, in.AttachmentID)
	if err != nil {
		return nil, err
	}
	size := len(a.Content)
	if in.Offset < 0 || in.Offset > size {
		return nil, fmt.Errorf("the offset must be from 0 to %d", size)
	}
	out := attachmentOutput{
		Connection: r.connection(), Notice: untrusted, Offset: in.Offset,
		Attachment: mail.Attachment{ID: in.AttachmentID, Filename: a.Filename, MIMEType: a.MIMEType, Size: size},
	}
	// A model's provider fails the whole conversation on an image that is not of its stated type.
	if kind := http.DetectContentType(a.Content); isImage(kind, size) && in.Offset == 0 {
		return withImages(out, message.Picture{MIMEType: kind, Content: a.Content})
	}
	if end := out.fill(a); end < size {
		out.NextOffset = end
	}
	return out, nil
})

// fill adds the part at the offset, and returns where that ends.
func (out *attachmentOutput) fill(a message.Attachment) (end int) {
	rest := a.Content[out.Offset:]
	window := string(rest[:min(len(rest), textPartSize+1)])
	if _, n := words.Part(window, 0, textPartSize); a.IsText() && textfile.IsText(rest[:n]) {
		out.Text = window[:n]
		return out.Offset + n
	}
	a.Content = rest[:min(len(rest), binaryPartSize)]
	if strings.HasPrefix(a.MIMEType, "text/") && a.Charset != "" { // the model could not read its base64
		a.Content = rest[:min(len(rest), binaryPartSize/2)]
		text, _ := charset.Decode(a.Content, a.Charset) // the bytes come too, and a part may end within a character
		out.Text = message.Visible(text)
	}
	out.Base64 = base64.StdEncoding.EncodeToString(a.Content)
	return out.Offset + len(a.Content)
}
