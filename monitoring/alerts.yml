groups:
  - name: redlock
    rules:
      - alert: RedlockQuorumLost
        expr: sum without (node, state) (redlock_node_state{state="voting"}) < redlock_quorum_nodes
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has too few voting nodes to grant a lock. Run redlock doctor."

      - alert: RedlockNodeNotVoting
        expr: max without (state) (redlock_node_state{state="voting"}) == 0
        # Longer than a restart with the default guard. Raise it along with max_ttl.
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Node {{ $labels.node }} has no vote at {{ $labels.instance }}. Run redlock doctor."

      - alert: RedlockNodeMisconfigured
        expr: max without (state) (redlock_node_state{state="misconfigured"}) == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Node {{ $labels.node }} needs an operator. The log of {{ $labels.instance }} has the remedy."

      - alert: RedlockLeaseLost
        expr: increase(redlock_leases_lost_total{reason!="closed"}[5m]) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} lost a lease ({{ $labels.reason }}). Its work may have run twice."

      - alert: RedlockRenewalsFailing
        expr: sum without (outcome) (rate(redlock_renewals_total{outcome="failed"}[2m])) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Renewals keep failing at {{ $labels.instance }}, so its leases are at risk."

      - alert: RedlockAcquiresFailing
        # Not `busy` or `cancelled`, which are a lock's ordinary answers.
        expr: >
          sum without (outcome) (rate(redlock_acquires_total{outcome=~"unavailable|misconfigured|overloaded"}[5m]))
          / sum without (outcome) (rate(redlock_acquires_total[5m])) > 0.01
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Over 1% of acquires at {{ $labels.instance }} get no verdict from the nodes."

      - alert: RedlockWaitsLong
        expr: histogram_quantile(0.99, rate(redlock_acquire_wait_seconds_bucket[5m])) > 2.5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The p99 wait at {{ $labels.instance }} is over 2.5 s. Find the holder with redlock list."
