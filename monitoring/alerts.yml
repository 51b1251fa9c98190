# A target on Kubernetes often has a `node` label, which names its host. Prometheus then stores the library's `node` as
# `exported_node`. With honor_labels it keeps the library's, and the host's stays only on series that name no node.
groups:
  - name: redlock
    rules:
      - alert: RedlockQuorumLost
        expr: >
          sum without (exported_node, state) (redlock_node_state{state="voting", exported_node!=""})
          < redlock_quorum_nodes
          or sum without (node, state) (redlock_node_state{state="voting", exported_node=""})
          < max without (node) (redlock_quorum_nodes)
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has too few voting nodes to grant a lock. Run redlock doctor."
          runbook: docs/operations.md#a-node-does-not-vote

      - alert: RedlockNodeNotVoting
        expr: max without (state) (redlock_node_state{state="voting"}) == 0
        # Longer than a restart with the default guard. Raise it along with max_ttl.
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: >-
            Node {{ or $labels.exported_node $labels.node }} has no vote at {{ $labels.instance }}. Run redlock doctor.
          runbook: docs/operations.md#a-node-does-not-vote

      - alert: RedlockNodeMisconfigured
        expr: max without (state) (redlock_node_state{state="misconfigured"}) == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: >-
            Node {{ or $labels.exported_node $labels.node }} needs an operator.
            The log of {{ $labels.instance }} has the remedy.
          runbook: docs/operations.md#a-node-does-not-vote

      - alert: RedlockLeaseLost
        expr: increase(redlock_leases_lost_total{reason!="closed"}[5m]) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} lost a lease ({{ $labels.reason }}). Its work may have run twice."
          runbook: docs/operations.md#it-ran-twice

      - alert: RedlockRenewalsFailing
        expr: sum without (outcome) (rate(redlock_renewals_total{outcome="failed"}[2m])) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Renewals keep failing at {{ $labels.instance }}, so its leases are at risk."
          runbook: docs/operations.md#a-node-does-not-vote

      - alert: RedlockAcquiresFailing
        # Not `busy` or `cancelled`, which are a lock's ordinary answers.
        expr: >
          sum without (outcome) (rate(redlock_acquires_total{outcome=~"unavailable|misconfigured|overloaded"}[5m]))
          / sum without (outcome) (rate(redlock_acquires_total[5m])) > 0.01
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Over 1% of acquires at {{ $labels.instance }} get no verdict from the nodes."
          runbook: docs/operations.md#a-node-does-not-vote

      - alert: RedlockWaitsLong
        expr: histogram_quantile(0.99, rate(redlock_acquire_wait_seconds_bucket[5m])) > 2.5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The p99 wait at {{ $labels.instance }} is over 2.5 s. Find the holder with redlock list."
          runbook: docs/operations.md#it-is-stuck

      - alert: RedlockOverloaded
        expr: >
          rate(redlock_acquires_total{outcome="overloaded"}[2m]) > 0
          or rate(redlock_releases_total{outcome="overloaded"}[2m]) > 0
        # Longer than the window of the rate, so that one burst is no alarm.
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps making more calls than it can send in time. No node is at fault."
          runbook: docs/operations.md#calls-fail-as-overloaded

      - alert: RedlockClientsDisagree
        expr: redlock_client_disagreements > 0
        # Clients also disagree while a new max_ttl or expiry is rolled out.
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} shares its locks with clients that have other settings. Run redlock doctor."
          runbook: docs/operations.md#clients-disagree

      - alert: RedlockBlockedByRecord
        expr: increase(redlock_acquires_blocked_by_record_total[5m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} met a record that outlived its key. A holder crashed, or a clock stepped."
          runbook: docs/operations.md#only-a-record-blocks-a-name
