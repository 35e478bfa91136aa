version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - exhaustive
    - gocritic
    - misspell
    - modernize
    - nilnesserr
    - noctx
    - nolintlint
    - revive
    - rowserrcheck
    - sloglint
    - unconvert
    - usestdlibvars
  settings:
    exhaustive:
      default-signifies-exhaustive: true
    gocritic:
      disabled-checks: [ifElseChain, mapKey]
    nolintlint:
      require-explanation: true
      require-specific: true
    # The import rule of docs/architecture.md.
    depguard:
      rules:
        access-is-pure:
          files: ["**/internal/access/*.go", "!$test"]
          list-mode: strict
          allow: [cmp, errors, fmt, iter, maps, math$, net/mail$, net/url$, slices, strings, time$, unicode, github.com/agnivade/levenshtein, golang.org/x/net/idna, golang.org/x/text]
        only-the-catalogue-sees-its-parts:
          files: ["$all", "!**/internal/catalogue/**"]
          deny:
            - {pkg: ambit/internal/catalogue/, desc: content is read through a catalogue.View}
        nothing-imports-a-front-end:
          files: ["**/internal/**", "!**/internal/cli/*.go", "!**/internal/server/*.go"]
          deny:
            - {pkg: ambit/internal/cli$, desc: arrows point from front ends to domains}
            - {pkg: ambit/internal/server, desc: arrows point from front ends to domains}
            - {pkg: ambit/internal/mcpserver, desc: arrows point from front ends to domains}
            - {pkg: ambit/internal/console, desc: arrows point from front ends to domains}
        domains-know-no-tools:
          files: ["**/internal/**", "!**/internal/cli/*.go", "!**/internal/server/*.go", "!**/internal/mcpserver/*.go", "!**/internal/console/*.go", "!**/internal/tool/*.go"]
          deny:
            - {pkg: ambit/internal/tool, desc: tools call domains}
        store-knows-no-domain:
          files: ["**/internal/store/*.go", "!$test"]
          deny:
            - {pkg: ambit/, desc: domains import the store}
        team-knows-no-other-domain:
          files: ["**/internal/team/*.go", "!$test"]
          deny:
            - {pkg: ambit/internal/catalogue, desc: other domains import team}
            - {pkg: ambit/internal/mail, desc: other domains import team}
        mail-formats-are-pure:
          files: ["**/internal/mail/message/*.go", "**/internal/mail/query/*.go", "**/internal/mail/provider/*.go", "**/internal/mail/charset/*.go", "**/internal/mail/reader/**", "!$test"]
          deny:
            - {pkg: ambit/internal/store, desc: these packages reach no database}
            - {pkg: ambit/internal/team, desc: these packages reach no database}
        only-the-reader-parses-mail:
          files: ["$all", "!$test", "!**/internal/mail/reader/internal/**", "!**/internal/testkit/**"]
          deny:
            - {pkg: github.com/jhillyerd/enmime, desc: use a reader.Reader}
            - {pkg: github.com/JohannesKaufmann, desc: use a reader.Reader}
            - {pkg: github.com/klippa-app, desc: use a reader.Reader}
            - {pkg: github.com/xuri, desc: use a reader.Reader}
            - {pkg: golang.org/x/net/html$, desc: use a reader.Reader}
        rules-reach-mail-through-a-ceiling:
          files: ["**/internal/mail/rule/*.go", "**/internal/mail/template/*.go"]
          deny:
            - {pkg: ambit/internal/mail/internal, desc: use a mail.Mailbox}
        only-the-store-knows-river:
          files: ["$all", "!**/internal/store/*.go"]
          deny:
            - {pkg: github.com/riverqueue, desc: use store.Job}
        only-mcpserver-speaks-mcp:
          files: ["$all", "!$test", "!**/internal/mcpserver/*.go"]
          deny:
            - {pkg: github.com/modelcontextprotocol/go-sdk, desc: the wire format belongs to mcpserver}
        testkit-is-for-tests:
          files: ["$all", "!$test", "!**/internal/testkit/**"]
          deny:
            - {pkg: ambit/internal/testkit, desc: only tests import it}
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [ambit]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
