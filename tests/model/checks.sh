# The searches that tests/model/run makes. bounds.pml explains the settings, and rules.pml the controls.
# shellcheck shell=bash

model redlock.pml 'two holders'

# No search can afford every bound at its widest, so each spends its states on something else. These check confirmed
# and watched, with every wall clock arbitrary.
safe mesh PLAIN_ACQUIRES=1 RELAYS=1
safe mesh-rounds ROUNDS_A=2 ROUNDS_B=2
safe mesh-wipe WIPES=1
safe rounds SPLIT=1 ROUNDS_A=3 ROUNDS_B=2 SHORT_TTLS=1 MAX_TTL=3 PLAIN_ACQUIRES=1
safe relays SPLIT=1 ROUNDS_A=2 ROUNDS_B=2 SHORT_TTLS=1 MAX_TTL=3 RELAYS=1
safe wipe SPLIT=1 WIPES=1
safe wipes SPLIT=1 ROUNDS_A=2 WIPES=ANY PLAIN_ACQUIRES=1
safe rollback SPLIT=1 ROLLBACKS=1
safe rollback-relays SPLIT=1 ROLLBACKS=1 RELAYS=1
safe rollback-renewal SPLIT=1 ROLLBACKS=1 ROUNDS_A=2
safe rollbacks SPLIT=1 ROLLBACKS=ANY
safe rollback-wipe SPLIT=1 ROLLBACKS=1 WIPES=1

# In these a release may grant a standing claim.
safe standing-mesh STANDING=1
safe standing-mesh-rounds STANDING=1 ROUNDS_A=2
safe standing-rounds STANDING=1 SPLIT=1 ROUNDS_A=3 ROUNDS_B=2
safe standing-wipe STANDING=1 SPLIT=1 WIPES=1
safe standing-rollback STANDING=1 SPLIT=1 ROLLBACKS=1
safe standing-plain STANDING=1 SPLIT=1 ROUNDS_A=2 ROUNDS_B=2 PLAIN_ACQUIRES=1 SHORT_TTLS=1 RELAYS=1

# In these its notice may also be late.
safe late-mesh STANDING=1 LATE_NOTICES=1
safe late-rounds STANDING=1 LATE_NOTICES=1 SPLIT=1 ROUNDS_A=3 ROUNDS_B=2
safe late-wipe STANDING=1 LATE_NOTICES=1 SPLIT=1 WIPES=1 ROUNDS_A=2
safe late-rollback STANDING=1 LATE_NOTICES=1 SPLIT=1 ROLLBACKS=1

# Classic needs the nodes' clocks to be right.
safe classic-mesh-rounds CLASSIC=1 ROUNDS_A=2 ROUNDS_B=2
safe classic-mesh-wipe CLASSIC=1 WIPES=1
safe classic-rounds CLASSIC=1 SPLIT=1 ROUNDS_A=3 ROUNDS_B=2 SHORT_TTLS=1 MAX_TTL=3
safe classic-wipes CLASSIC=1 SPLIT=1 ROUNDS_A=2 WIPES=ANY
safe classic-rollback CLASSIC=1 SPLIT=1 ROLLBACKS=1
safe classic-late CLASSIC=1 STANDING=1 LATE_NOTICES=1 SPLIT=1 ROUNDS_A=3 ROUNDS_B=2

# These are known limits, which docs/guarantees.md states.
unsafe LOST_KEYS=1 classic-mesh-rounds
unsafe BLIND_CALLERS=1 rollback

without MAJORITY mesh
without ACQUIRE_HEEDS_RECORD mesh
without RENEWAL_WRITES_RECORD relays
without RESTORE_HEEDS_RECORD mesh-rounds
without NEWER_RECORD_STAYS rounds
without SPAN_COVERS_PROMISES relays
without RELEASE_NAMES_TOKEN relays
without LOST_LEASE_RUNS_OUT mesh

without WATCH_WHOLE_SPAN relays
without DROP_NAMES_VERSION relays
without COUNT_NAMES_VERSION relays
without VERSION_STARTS_AT_ZERO relays
without RECORD_KEEPS_GREATER relays

without WATCH_WHOLE_GUARD wipe
without VOTE_READS_STAMP wipe
without HANDSHAKE_FIRST wipe
without STAMP_NAMES_HISTORY wipe
without HISTORY_READ_LAST rollback
without UPTIME_PROVES_NOTHING wipe
without STAMP_STARTS_AT_ZERO wipe
without STAMP_GETS_NEW_ID rollback
without COUNT_NAMES_STAMP wipe
without STAMP_KEEPS_GREATER wipe

without VOTE_READS_COUNTER rollback
without CHECK_READS_COUNTER rollback
without OWN_MARK rollback
without LOWER_MARK_STAYS rollback
without NOTICER_REPLACES_STAMP rollback
without CHANGE_RESTARTS_WATCH rollback-wipe
without ABSENCE_RESTARTS_WATCH rollback-wipe

without GRANT_HEEDS_KEY classic-late
without GRANT_HEEDS_RECORD standing-mesh
without GRANT_WRITES_RECORD standing-mesh
without RECLAIM_HEEDS_RECORD standing-plain
without RECLAIM_WRITES_RECORD standing-rounds
without RECLAIM_KEEPS_NEWER standing-rounds
without RENEWAL_PASSES_CLAIMS standing-rounds
without CLEAN_UP_ENDS_TOKEN late-rounds
without CLEAN_UP_ENDS_NOTICES late-mesh

without VALID_FROM_SENDING late-mesh
without NOTICE_NAMES_VERSION late-rounds
without NOTICE_NEEDS_VOTER standing-wipe
without NOTICE_KEEPS_CONNECTION standing-wipe
without LOSS_ENDS_NOTICES standing-wipe
without NOTICE_HAS_STAMP standing-wipe
without NOTICE_HAS_COUNTER standing-rollback
without NOTICE_HAS_MARK standing-rollback
without NOTICE_MEETS_LAST_CHECK standing-rollback

reaches BOTH_IN_TURN mesh
reaches RENEWAL mesh-rounds
reaches RENEWAL rounds
reaches RENEWAL rollback-renewal
reaches AFTER_DEAD_HOLDER_BY_RELAY relays
reaches AFTER_GUARD_BY_RELAY wipe
reaches RENEWAL classic-mesh-rounds
reaches AFTER_DEAD_HOLDER classic-rounds
for base in {,classic-}{mesh-wipe,wipes,rollback} rollback{-relays,s,-wipe}; do
  reaches AFTER_GUARD "$base"
done
reaches NOTICES_ALONE late-mesh
reaches YES_AND_NOTICE late-mesh
reaches EARLIER_CLAIM late-rounds
reaches EARLIER_CLAIM classic-late
reaches NOTICE_AFTER_FAULT late-wipe
reaches NOTICE_AFTER_FAULT late-rollback

model fences.pml 'wrong fence'

safe fences-rounds ROUNDS_A=2
safe fences-plain PLAIN_ACQUIRES=1 MAX_FENCE=2
safe fences-overlap LOST_RECORDS=1

without QUORUM_HAS_ONE_FENCE fences-rounds
without QUORUM_HAS_ONE_FENCE fences-overlap
without GRANT_PASSES_FLOOR fences-rounds
without GRANT_RAISES_FLOOR fences-rounds
without RECLAIM_HEEDS_FLOOR fences-rounds
without RECLAIM_RAISES_FLOOR fences-rounds
without PLAIN_NEEDS_RECORD fences-plain
without PLAIN_NEEDS_RAISE fences-plain
without RAISE_COMES_LAST fences-plain
without FLOOR_NEVER_FALLS fences-plain

reaches ABOVE_PROPOSAL fences-rounds
reaches ABOVE_PROPOSAL fences-overlap
reaches PLAIN_AFTER_CLAIM fences-plain
