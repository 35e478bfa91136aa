#!/usr/bin/env bash
# Answers one mail.received event, whose JSON is on standard input. It needs curl, jq, AMBIT_URL and AMBIT_KEY.
set -euo pipefail
event=$(cat)
sender=$(jq -r '.data.from // empty' <<<"$event")
if [[ -z $sender || $(jq .data.automatic <<<"$event") == true ]]; then
	exit 0
fi

# With the header, the key sees only this sender's mail, and can write to nobody else.
call() {
	curl --silent --show-error --fail-with-body "$AMBIT_URL/api/tools/$1" --json @- \
		--header @<(printf 'Authorization: Bearer %s\nX-Mail-Correspondent: %s\n' "$AMBIT_KEY" "$sender")
}

# The id of the message opens its thread. It also keeps an event that comes twice from being answered twice.
id=$(jq -r .data.messageId <<<"$event")
jq -n --arg id "$id" '{threadId: $id}' | call getThread |
	jq --arg id "$id" '{messageId: $id, idempotencyKey: $id, text: "Thank you. We have your message about \(.subject)."}' |
	call replyToEmail
