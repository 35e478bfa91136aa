# Prometheus alert rules for Ambit. Name this file under rule_files, and scrape
# /metrics in a job named ambit, with a key that has server:operate.
groups:
  - name: ambit
    rules:
      - alert: AmbitDown
        expr: up{job="ambit"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer, or cannot check its key."

      - alert: AmbitCannotWrite
        expr: ambit_problems{kind=~"database|disk"} > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot write to its {{ $labels.kind }}. /health says why."

      - alert: AmbitMailboxFailing
        expr: max by (workspace, connection) (ambit_sync_failing) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.connection }} in {{ $labels.workspace }} is not being synced. /health says why."

      - alert: AmbitOutboxStuck
        expr: max by (workspace, connection) (ambit_outbox_oldest_seconds) > 900
        labels: {severity: warning}
        annotations:
          summary: "Mail from {{ $labels.connection }} has been queued for over 15 minutes. See ambit outbox list."

      - alert: AmbitRulePaused
        expr: max(ambit_problems{kind="rule"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "A rule is paused, since its author may no longer do what it does. /health says which."

      - alert: AmbitScopeNamesNothing
        expr: max(ambit_problems{kind="scope"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "A stored scope names something that the catalogue no longer has. /health says which."

      - alert: AmbitRulesFailing
        expr: sum(increase(ambit_rule_runs_total{outcome="failed"}[1h])) > 5
        labels: {severity: warning}
        annotations:
          summary: "Rules keep failing. Each shows its last problem in the console."

      - alert: AmbitReaderRestarting
        expr: increase(ambit_reader_restarts_total[15m]) > 10
        labels: {severity: warning}
        annotations:
          summary: "The mail reader of {{ $labels.instance }} keeps being replaced. Mail may be hostile, or memory short."

      - alert: AmbitShortOfMemory
        expr: increase(ambit_memory_refusals_total[15m]) > 10
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is refusing large requests. Raise --memory-budget if they are wanted."

      - alert: AmbitSourceDown
        expr: ambit_catalogue_fetches{status!="ok"} > 0 or ambit_config_error == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot update its catalogue. /health says why."
