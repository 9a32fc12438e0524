# Every dispatcher reports the same gauges, so rules take their max.
groups:
  - name: petri
    rules:
      - alert: PetriHasNoDispatcher
        expr: absent(petri_executors)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No dispatcher is reporting, so no batch is accepted.

      - alert: PetriHasNoExecutor
        expr: max(petri_executors) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No executor is up. Items are kept, and wait.

      - alert: PetriIsStalled
        expr: max(petri_backlog_items) > 0 unless sum(rate(petri_outcomes_total[5m])) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Items wait but no outcome is stored. Check Postgres, its disk, and NATS.

      - alert: PetriInteractiveLaneIsSlow
        expr: max by (tenant) (petri_backlog_age_seconds{lane="interactive"}) > 90
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "A single run of {{ $labels.tenant }} has waited longer than any item may run."

      - alert: PetriBacklogIsOld
        expr: max by (tenant) (petri_backlog_age_seconds{lane="bulk"}) > 3600
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "A batch of {{ $labels.tenant }} is over an hour old. Add executors."

      - alert: PetriIsThrottling
        expr: sum by (tenant) (rate(petri_throttles_total[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The backlog of {{ $labels.tenant }} is full, and its submits get 429."

      # A series appears with its first count, which increase() alone would miss.
      - alert: PetriFailsItemsItself
        expr: >-
          sum by (tenant, code) (
            increase(petri_outcomes_total{code=~"executor_crashed|runtime_unavailable"}[15m]) > 0
            or (petri_outcomes_total{code=~"executor_crashed|runtime_unavailable"} unless petri_outcomes_total offset 15m)
          )
        labels: {severity: warning}
        annotations:
          summary: "Items of {{ $labels.tenant }} failed as {{ $labels.code }}. See `petri failures`."

      - alert: PetriRefusedAnExecutor
        expr: sum(increase(petri_reports_refused_total[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: An executor sent what no sound one would. It is faulty or compromised.

      - alert: PetriKeepsRebuildingItsStream
        expr: sum(increase(petri_stream_rebuilds_total[30m])) > 2
        labels: {severity: warning}
        annotations:
          summary: JetStream has stopped delivering several times. Check the NATS cluster.
