package remote

import (
	"io"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"

	"ambit/internal/mail/message"
)

// A Fetched is a message as the server holds it.
type Fetched struct {
	UID      imap.UID
	Flags    []imap.Flag
	Received time.Time
	Raw      []byte // at most [message.MaxSize] of it
}

// A message is large if several in memory at once would matter.
const largeSize = 4 << 20

// large admits one large message at a time in the whole process.
var large = make(chan struct{}, 1)

// Fetch calls each with every message that the server sends whole. It marks none as read.
func Fetch(client *Client, uids imap.UIDSet, each func(Fetched) error) error {
	command := client.Fetch(uids, &imap.FetchOptions{
		UID:          true,
		Flags:        true,
		InternalDate: true,
		BodySection:  []*imap.FetchItemBodySection{{Peek: true}},
	})
	for data := command.Next(); data != nil; data = command.Next() {
		if err := receive(client, data, each); err != nil {
			go client.Close()   // which waits for the command to be drained
			_ = command.Close() // it fails because the client is closing
			return err
		}
	}
	return command.Close()
}

func receive(client *Client, data *imapclient.FetchMessageData, each func(Fetched) error) error {
	var f Fetched
	for item := data.Next(); item != nil; item = data.Next() {
		switch item := item.(type) {
		case imapclient.FetchItemDataUID:
			f.UID = item.UID
		case imapclient.FetchItemDataFlags:
			f.Flags = item.Flags
		case imapclient.FetchItemDataInternalDate:
			f.Received = item.Time
		case imapclient.FetchItemDataBodySection:
			if item.Literal == nil || f.Raw != nil {
				continue
			}
			if item.Literal.Size() > largeSize {
				large <- struct{}{}
				defer func() { <-large }()
			}
			// The client would take a connection that ends early for the end of the message.
			f.Raw = make([]byte, min(item.Literal.Size(), message.MaxSize))
			if _, err := io.ReadFull(item.Literal, f.Raw); err != nil {
				client.Close() // its decoder has resumed, and must have ended before the command drains the same reader
				return err
			}
		}
	}
	if len(f.Raw) == 0 { // it was expunged meanwhile
		return nil
	}
	return each(f)
}
