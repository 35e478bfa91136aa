# A sample team, with a key and a webhook for respond.sh.
people:
- {email: lead@example.com, operator: true}
workspaces:
- name: support
  connections:
  - address: help@example.com
    imap: imaps://imap.example.com
    smtp: smtps://smtp.example.com
    password: {env: HELP_PASSWORD}
  members:
  - {email: lead@example.com, role: Owner, addresses: ["*"]}
keys:
- {person: lead@example.com, name: n8n, secret: {env: N8N_KEY}, permissions: ["threads:read", "emails:send"]}
webhooks:
- person: lead@example.com
  key: n8n
  name: new-mail
  url: https://n8n.example.com/hook
  events: [mail.received]
  query: -is:list
  secret: {env: HOOK_SECRET}
