-- +goose Up
-- A message that an older release indexed has 0 for these until it is read again.
ALTER TABLE mail_messages ADD COLUMN received BIGINT NOT NULL DEFAULT 0; -- by the IMAP server
ALTER TABLE mail_messages ADD COLUMN traits BIGINT NOT NULL DEFAULT 0; -- bits, which package index names
ALTER TABLE mail_messages ADD COLUMN waits BOOLEAN NOT NULL DEFAULT FALSE; -- its thread is unanswered

CREATE INDEX mail_messages_by_arrival ON mail_messages (number, received, seq);
CREATE INDEX mail_messages_waiting ON mail_messages (seq) WHERE waits;

-- Each address in a mailbox's mail, once for each name that it has there.
CREATE TABLE mail_contacts (
    number   BIGINT NOT NULL,
    address  TEXT NOT NULL,
    name     TEXT NOT NULL,
    words    TEXT NOT NULL, -- of both, folded, each after a space
    messages BIGINT NOT NULL,
    written  BIGINT NOT NULL, -- how many of those the mailbox sent to it
    PRIMARY KEY (number, address, name)
);

ALTER TABLE connections ADD COLUMN identities TEXT NOT NULL DEFAULT '{}'; -- JSON: the name and the signature of each address

-- The message that a send answers or forwards, and the flag that it gets once the send has left.
ALTER TABLE outbox ADD COLUMN original TEXT NOT NULL DEFAULT '';
ALTER TABLE outbox ADD COLUMN original_flag TEXT NOT NULL DEFAULT '';
