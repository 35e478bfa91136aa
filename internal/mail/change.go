package mail

import (
	"fmt"
	"slices"
	"strings"

	"ambit/internal/fault"
	"ambit/internal/mail/internal/imapsync"
	"ambit/internal/words"
)

const (
	maxLabels = 50
	maxLabel  = 50 // characters, as Dovecot has it
)

// A Change is what to do to each message of some threads.
type Change struct {
	Read, Starred           *bool
	AddLabels, RemoveLabels []string
	MoveTo                  string
}

// String describes c for the audit log.
func (c Change) String() string {
	var parts []string
	if c.Read != nil {
		parts = append(parts, fmt.Sprint("read=", *c.Read))
	}
	if c.Starred != nil {
		parts = append(parts, fmt.Sprint("starred=", *c.Starred))
	}
	describe := func(name, value string) {
		if value != "" {
			parts = append(parts, fmt.Sprintf("%s=%q", name, value))
		}
	}
	describe("addLabels", strings.Join(c.AddLabels, ","))
	describe("removeLabels", strings.Join(c.RemoveLabels, ","))
	describe("moveTo", c.MoveTo)
	return strings.Join(parts, " ")
}

func (c Change) flags() imapsync.FlagChange {
	return imapsync.FlagChange{Read: c.Read, Starred: c.Starred, AddLabels: c.AddLabels, RemoveLabels: c.RemoveLabels}
}

// check returns why c cannot be made in any mailbox, if it cannot.
func (c Change) check() error {
	labels := slices.Concat(c.AddLabels, c.RemoveLabels)
	if len(labels) > maxLabels {
		return fault.Invalid("one call may name %d labels", maxLabels)
	}
	for _, label := range labels {
		if !isKeyword(label) {
			return fault.Invalid(`%q cannot be a label: use 1 to %d ASCII characters, with no space and none of ( ) { %% * " \ ]`, words.Shorten(label, 100), maxLabel)
		}
	}
	for _, label := range c.RemoveLabels {
		if slices.ContainsFunc(c.AddLabels, func(added string) bool { return strings.EqualFold(added, label) }) {
			return fault.Invalid("the label %q is both added and removed", label)
		}
	}
	if c.flags().IsEmpty() && c.MoveTo == "" {
		return fault.Invalid("there is nothing to change: give read, starred, addLabels, removeLabels or moveTo")
	}
	return nil
}

// isKeyword reports whether a label is an atom, RFC 9051 section 9. An atom has no backslash, so no label can be \Deleted.
func isKeyword(label string) bool {
	if label == "" || len(label) > maxLabel {
		return false
	}
	isSpecial := func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune(`(){%*"\]`, r) }
	return !strings.ContainsFunc(label, isSpecial)
}
