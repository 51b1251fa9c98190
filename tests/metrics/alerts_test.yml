# Each alert has an instance "sick" that must fire it, beside a near miss "well" that must not.
# alerts_test.py adds the labels of a target and the links to the runbook, and gives the cases to promtool.
tests:
  - interval: 1m
    input_series:
      - {series: 'redlock_quorum_nodes{instance="sick"}', values: 2x10}
      - {series: 'redlock_node_state{instance="sick", node="a", state="voting"}', values: 1x10}
      - {series: 'redlock_node_state{instance="sick", node="b", state="voting"}', values: 1 1 0 0 1x6}
      - {series: 'redlock_node_state{instance="sick", node="c", state="voting"}', values: 0x10}
      - {series: 'redlock_node_state{instance="sick", node="c", state="misconfigured"}', values: 1x10}
      - {series: 'redlock_quorum_nodes{instance="well"}', values: 2x10}
      - {series: 'redlock_node_state{instance="well", node="a", state="voting"}', values: 1x10}
      - {series: 'redlock_node_state{instance="well", node="b", state="voting"}', values: 1x10}
      - {series: 'redlock_node_state{instance="well", node="c", state="voting"}', values: 1 1 0 0 0 0 1x4}
      - {series: 'redlock_node_state{instance="well", node="c", state="guarded"}', values: 0 0 1 1 1 1 0x4}
      - {series: 'redlock_node_state{instance="well", node="c", state="misconfigured"}', values: 0x10}
    alert_rule_test:
      - {alertname: RedlockQuorumLost, eval_time: 1m}
      - alertname: RedlockQuorumLost
        eval_time: 3m
        exp_alerts:
          - exp_labels: {instance: sick, severity: critical}
            exp_annotations: {summary: sick has too few voting nodes to grant a lock. Run redlock doctor.}
      - {alertname: RedlockQuorumLost, eval_time: 5m}
      - alertname: RedlockNodeNotVoting
        eval_time: 5m30s
        exp_alerts:
          - exp_labels: {instance: sick, node: c, severity: warning}
            exp_annotations: {summary: Node c has no vote at sick. Run redlock doctor.}
      - alertname: RedlockNodeMisconfigured
        eval_time: 4m
        exp_alerts:
          - exp_labels: {instance: sick, node: c, severity: critical}
            exp_annotations: {summary: Node c needs an operator. The log of sick has the remedy.}

  - interval: 1m
    input_series:
      - {series: 'redlock_leases_lost_total{instance="sick", reason="expired"}', values: 0 0 1x20}
      - {series: 'redlock_leases_lost_total{instance="well", reason="closed"}', values: 0 0 1x20}
      - {series: 'redlock_renewals_total{instance="sick", outcome="failed"}', values: 0+2x20}
      - {series: 'redlock_renewals_total{instance="well", outcome="failed"}', values: 0x6 3x14}
      - {series: 'redlock_renewals_total{instance="well", outcome="renewed"}', values: 0+60x20}
    alert_rule_test:
      - alertname: RedlockLeaseLost
        eval_time: 2m
        exp_alerts:
          - exp_labels: {instance: sick, reason: expired, severity: critical}
            exp_annotations: {summary: sick lost a lease (expired). Its work may have run twice.}
      - {alertname: RedlockLeaseLost, eval_time: 10m}
      - alertname: RedlockRenewalsFailing
        eval_time: 8m
        exp_alerts:
          - exp_labels: {instance: sick, severity: warning}
            exp_annotations: {summary: "Renewals keep failing at sick, so its leases are at risk."}

  - interval: 1m
    input_series:
      - {series: 'redlock_acquires_total{instance="sick", outcome="acquired"}', values: 0+980x20}
      - {series: 'redlock_acquires_total{instance="sick", outcome="unavailable"}', values: 0+20x20}
      - {series: 'redlock_acquires_total{instance="well", outcome="busy"}', values: 0+995x20}
      - {series: 'redlock_acquires_total{instance="well", outcome="unavailable"}', values: 0+5x20}
      - {series: 'redlock_acquire_wait_seconds_bucket{instance="sick", le="2.5"}', values: 0+980x20}
      - {series: 'redlock_acquire_wait_seconds_bucket{instance="sick", le="10"}', values: 0+1000x20}
      - {series: 'redlock_acquire_wait_seconds_bucket{instance="sick", le="+Inf"}', values: 0+1000x20}
      - {series: 'redlock_acquire_wait_seconds_bucket{instance="well", le="2.5"}', values: 0+995x20}
      - {series: 'redlock_acquire_wait_seconds_bucket{instance="well", le="10"}', values: 0+1000x20}
      - {series: 'redlock_acquire_wait_seconds_bucket{instance="well", le="+Inf"}', values: 0+1000x20}
    alert_rule_test:
      - alertname: RedlockAcquiresFailing
        eval_time: 8m
        exp_alerts:
          - exp_labels: {instance: sick, severity: warning}
            exp_annotations: {summary: Over 1% of acquires at sick get no verdict from the nodes.}
      - alertname: RedlockWaitsLong
        eval_time: 15m
        exp_alerts:
          - exp_labels: {instance: sick, severity: warning}
            exp_annotations: {summary: The p99 wait at sick is over 2.5 s. Find the holder with redlock list.}

  - interval: 1m
    input_series:
      - {series: 'redlock_acquires_total{instance="sick", outcome="overloaded"}', values: 0+1x20}
      - {series: 'redlock_releases_total{instance="sick", outcome="overloaded"}', values: 0+1x20}
      - {series: 'redlock_releases_total{instance="releasing", outcome="overloaded"}', values: 0+1x20}
      - {series: 'redlock_acquires_total{instance="acquiring", outcome="overloaded"}', values: 0+1x20}
      - {series: 'redlock_acquires_total{instance="well", outcome="overloaded"}', values: 0x6 9000x14}
      - {series: 'redlock_acquires_total{instance="well", outcome="busy"}', values: 0+60x20}
      - {series: 'redlock_client_disagreements{instance="sick"}', values: 1x20}
      - {series: 'redlock_client_disagreements{instance="well"}', values: 0x3 1x8 0x8}
      - {series: 'redlock_acquires_blocked_by_record_total{instance="sick"}', values: 0 0 1x20}
      - {series: 'redlock_acquires_blocked_by_record_total{instance="well"}', values: 7x20}
    alert_rule_test:
      - alertname: RedlockOverloaded
        eval_time: 8m
        exp_alerts:
          - exp_labels: {instance: sick, outcome: overloaded, severity: warning}
            exp_annotations: {summary: sick keeps making more calls than it can send in time. No node is at fault.}
          - exp_labels: {instance: acquiring, outcome: overloaded, severity: warning}
            exp_annotations: {summary: acquiring keeps making more calls than it can send in time. No node is at fault.}
          - exp_labels: {instance: releasing, outcome: overloaded, severity: warning}
            exp_annotations: {summary: releasing keeps making more calls than it can send in time. No node is at fault.}
      - alertname: RedlockClientsDisagree
        eval_time: 12m
        exp_alerts:
          - exp_labels: {instance: sick, severity: critical}
            exp_annotations: {summary: sick shares its locks with clients that have other settings. Run redlock doctor.}
      - alertname: RedlockBlockedByRecord
        eval_time: 2m
        exp_alerts:
          - exp_labels: {instance: sick, severity: warning}
            exp_annotations: {summary: "sick met a record that outlived its key. A holder crashed, or a clock stepped."}
      - {alertname: RedlockBlockedByRecord, eval_time: 10m}
