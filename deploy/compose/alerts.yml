groups:
  - name: beliefnet
    rules:
      - alert: BeliefnetDown
        expr: up{job="beliefnet"} == 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.instance }} does not answer."}

      - alert: BeliefnetNotReady
        expr: beliefnet_ready == 0
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.instance }} is still recovering or draining."}

      - alert: BeliefnetModelFailed
        expr: beliefnet_model_failed == 1
        labels: {severity: critical}
        annotations: {summary: "Model {{ $labels.model }} is damaged or cannot be written."}

      - alert: BeliefnetServerErrors
        expr: sum by (instance) (rate(beliefnet_calls_total{code=~"INTERNAL|DATA_LOSS"}[5m])) > 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "Calls to {{ $labels.instance }} keep failing."}

      # A model that has been idle has an old checkpoint until its next one is due.
      - alert: BeliefnetCheckpointOverdue
        expr: beliefnet_checkpoint_age_seconds > 1800
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "Model {{ $labels.model }} is not being checkpointed."}

      - alert: BeliefnetUpdatesDiscarded
        expr: increase(beliefnet_discarded_updates_total[15m]) > 0
        labels: {severity: warning}
        annotations: {summary: "Model {{ $labels.model }} discards updates that are not finite."}

      - alert: BeliefnetRowsRejected
        expr: >-
          rate(beliefnet_rows_rejected_total[10m]) > 0.01 * rate(beliefnet_rows_accepted_total[10m])
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "Model {{ $labels.model }} rejects over 1% of its rows."}

      - alert: BeliefnetTrainingBacklog
        expr: min_over_time(beliefnet_queue_bytes[30m]) > 16 * 1024 * 1024
        for: 30m
        labels: {severity: warning}
        annotations: {summary: "Model {{ $labels.model }} learns slower than rows arrive."}

      # Scores are negative, so a worse one is a larger multiple.
      - alert: BeliefnetScoreDropped
        expr: >-
          avg_over_time(beliefnet_training_score[15m])
          < 1.25 * (avg_over_time(beliefnet_training_score[6h] offset 15m) < 0)
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "New rows fit model {{ $labels.model }} far worse than before."}
