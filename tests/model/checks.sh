# The searches that tests/model/run makes. bounds.pml explains the settings, and rules.pml the controls.
# shellcheck shell=bash

nodes_wrong=(NODE_CLOCKS=WRONG)
clients_wrong=(CLIENT_CLOCKS=WRONG)
watched=(MODE=WATCHED NODE_CLOCKS=WRONG CLIENT_CLOCKS=WRONG)
classic=(MODE=CLASSIC CLIENT_CLOCKS=WRONG)

# No search can afford every bound at its widest, so each shape spends its states on something else.
mesh=(PLAIN_ACQUIRES=1)
mesh_rounds=(ROUNDS_A=2 ROUNDS_B=2 PLAIN_ACQUIRES=0)
rounds=(SPLIT=1 ROUNDS_A=3 ROUNDS_B=2 SHORT_TTLS=1 MAX_TTL=3)
wipes=(SPLIT=1 ROUNDS_A=2 WIPES=ANY)
majority=(SPLIT=1 WIPES=ANY FRAIL=6 POOLED=1 PLAIN_ACQUIRES=0)
mesh_wipe=(WIPES=1 FRAIL=7 POOLED=1 PLAIN_ACQUIRES=0)
first_use=(SPLIT=1 FIRST_USE=1 POOLED=1 PLAIN_ACQUIRES=0)

safe classic-mesh "${classic[@]}" "${mesh[@]}"
safe classic-mesh-rounds "${classic[@]}" "${mesh_rounds[@]}"
safe classic-rounds "${classic[@]}" "${rounds[@]}"
safe classic-wipes "${classic[@]}" "${wipes[@]}"
safe classic-majority "${classic[@]}" "${majority[@]}"
safe classic-mesh-wipe "${classic[@]}" "${mesh_wipe[@]}"

# Only one node is wiped in the wipes and mesh-wipe shapes, so there its clock may also start behind.
safe nodes-wrong-mesh "${nodes_wrong[@]}" "${mesh[@]}"
safe nodes-wrong-mesh-rounds "${nodes_wrong[@]}" "${mesh_rounds[@]}"
safe nodes-wrong-rounds "${nodes_wrong[@]}" "${rounds[@]}"
safe nodes-wrong-wipes "${nodes_wrong[@]}" "${wipes[@]}" BOOTS_BEHIND=1
safe nodes-wrong-majority "${nodes_wrong[@]}" "${majority[@]}"
safe nodes-wrong-mesh-wipe "${nodes_wrong[@]}" "${mesh_wipe[@]}" BOOTS_BEHIND=1
safe nodes-wrong-first-use "${nodes_wrong[@]}" "${first_use[@]}"
safe nodes-wrong-old-processes "${nodes_wrong[@]}" "${majority[@]}" BOOTS_BEHIND=1 FRESH_PROCESSES=0

safe clients-wrong-mesh "${clients_wrong[@]}" "${mesh[@]}"
safe clients-wrong-mesh-rounds "${clients_wrong[@]}" "${mesh_rounds[@]}"
safe clients-wrong-rounds "${clients_wrong[@]}" "${rounds[@]}"
safe clients-wrong-wipes "${clients_wrong[@]}" "${wipes[@]}"
safe clients-wrong-majority "${clients_wrong[@]}" "${majority[@]}"
safe clients-wrong-mesh-wipe "${clients_wrong[@]}" "${mesh_wipe[@]}"

safe watched-mesh "${watched[@]}" "${mesh[@]}"
safe watched-mesh-rounds "${watched[@]}" "${mesh_rounds[@]}"
safe watched-rounds "${watched[@]}" "${rounds[@]}"
safe watched-wipes "${watched[@]}" "${wipes[@]}"
safe watched-majority "${watched[@]}" "${majority[@]}"
safe watched-mesh-wipe "${watched[@]}" "${mesh_wipe[@]}"

# The known limits, which docs/guarantees.md states.
unsafe classic-one-step MODE=CLASSIC NODE_CLOCKS=ONE_STEP
unsafe both-wrong "${nodes_wrong[@]}" "${clients_wrong[@]}"
unsafe majority-boots-behind "${nodes_wrong[@]}" "${majority[@]}" BOOTS_BEHIND=1
unsafe first-use-boots-behind "${nodes_wrong[@]}" "${first_use[@]}" WIPES=1 BOOTS_BEHIND=1

without MAJORITY nodes-wrong-mesh
without ACQUIRE_HEEDS_RECORD nodes-wrong-rounds
without RENEWAL_WRITES_RECORD nodes-wrong-rounds
without RESTORE_HEEDS_RECORD nodes-wrong-mesh-rounds
without RELEASE_NAMES_TOKEN nodes-wrong-rounds
without SPAN_COVERS_PROMISES nodes-wrong-rounds
without LOWERING_IS_SECOND_STEP nodes-wrong-rounds
without WATCH_WHOLE_SPAN watched-rounds
without NEWER_RECORD_STAYS watched-rounds
without DROP_NAMES_VERSION watched-rounds
without GUARD classic-wipes
without VOTE_READS_STAMP watched-wipes
without STAMP_NAMES_RUN classic-mesh-wipe
without HANDSHAKE_FIRST classic-mesh-wipe
without FLUSH_COUNTERS nodes-wrong-majority
without WITNESSES nodes-wrong-wipes
without WITNESS_IGNORES_NODE_CLOCK nodes-wrong-wipes
without DATE_HEEDS_CLIENT_CLOCK nodes-wrong-wipes
without UPTIME_HEEDS_CLIENT_CLOCK nodes-wrong-majority
without LOWERED_DATE_ADDS_NO_AGE nodes-wrong-majority
without WATCHED_IGNORES_UPTIME watched-majority

reaches BOTH_IN_TURN nodes-wrong-mesh
reaches RENEWAL watched-rounds
reaches AT_ONCE nodes-wrong-first-use
for clocks in classic nodes-wrong watched; do
  reaches AFTER_DEAD_HOLDER "$clocks-rounds"
  reaches AFTER_GUARD "$clocks-wipes"
done
