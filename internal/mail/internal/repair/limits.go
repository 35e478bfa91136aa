package repair

import "fmt"

// These bound what a server can make the client hold. An answer is all that comes before the end of one command.
const (
	// maxLine bounds a response, apart from the literals of a FETCH.
	maxLine = 1 << 20

	// The longest real answer has the flags of every message in a folder.
	maxAnswerSize  = 96 << 20 // bytes, apart from whole messages
	maxAnswerLines = 1_250_000

	maxFolders     = 20_000
	maxListingSize = 4 << 20

	maxLiteral = 1 << 30

	// What is past these is left out.
	maxHeader = 32 << 10
	maxFlags  = 200 // of one message
)

var (
	errLongLine    = fmt.Errorf("it sent a line of more than %d MiB", maxLine>>20)
	errLongAnswer  = fmt.Errorf("it sent an answer of more than %d MiB or %d lines", maxAnswerSize>>20, maxAnswerLines)
	errLongListing = fmt.Errorf("it listed more than %d folders, or %d MiB of their names", maxFolders, maxListingSize>>20)
	errLongLiteral = fmt.Errorf("it announced a message of more than %d GiB", maxLiteral>>30)
)

// An answer counts what a server has sent since it last ended a command.
type answer struct {
	size, lines          int
	folders, listingSize int
}

func (a *answer) addLine(size int) error {
	a.lines++
	a.size += size
	if a.size > maxAnswerSize || a.lines > maxAnswerLines {
		return errLongAnswer
	}
	return nil
}

func (a *answer) addFolder(size int) error {
	a.folders++
	a.listingSize += size
	if a.folders > maxFolders || a.listingSize > maxListingSize {
		return errLongListing
	}
	return nil
}
