# For `promtool test rules`: each rule fires for the troubled series and not for the healthy one.
rule_files: [../../deploy/compose/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="beliefnet", instance="bad"}', values: 0+0x120}
      - {series: 'up{job="beliefnet", instance="good"}', values: 1+0x120}
      - {series: 'beliefnet_ready{instance="bad"}', values: 0+0x120}
      - {series: 'beliefnet_ready{instance="good"}', values: 1+0x118 0 0}
      - {series: 'beliefnet_calls_total{instance="bad", code="INTERNAL"}', values: 0+1x120}
      - {series: 'beliefnet_calls_total{instance="good", code="NOT_FOUND"}', values: 0+1x120}
      - {series: 'beliefnet_model_failed{model="bad"}', values: 1+0x120}
      - {series: 'beliefnet_model_failed{model="good"}', values: 0+0x120}
      - {series: 'beliefnet_checkpoint_age_seconds{model="bad"}', values: 0+60x120}
      - {series: 'beliefnet_checkpoint_age_seconds{model="good"}', values: 0+0x115 7000+60x4}
      - {series: 'beliefnet_discarded_updates_total{model="bad"}', values: 0+1x120}
      - {series: 'beliefnet_discarded_updates_total{model="good"}', values: 3+0x120}
      - {series: 'beliefnet_rows_accepted_total{model="bad"}', values: 0+1000x120}
      - {series: 'beliefnet_rows_accepted_total{model="good"}', values: 0+1000x120}
      - {series: 'beliefnet_rows_rejected_total{model="bad"}', values: 0+20x120}
      - {series: 'beliefnet_rows_rejected_total{model="good"}', values: 0+5x120}
      - {series: 'beliefnet_queue_bytes{model="bad"}', values: 30000000+0x120}
      - {series: 'beliefnet_queue_bytes{model="good"}', values: 0+0x100 30000000+0x19}
      - {series: 'beliefnet_training_score{model="bad"}', values: -20+0x90 -40+0x29}
      - {series: 'beliefnet_training_score{model="good"}', values: -20+0x90 -21+0x29}
    promql_expr_test:
      - expr: count by (instance, model) (ALERTS{alertstate="firing"})
        eval_time: 120m
        exp_samples:
          - {labels: '{instance="bad"}', value: 3}
          - {labels: '{model="bad"}', value: 6}
