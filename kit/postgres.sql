-- The fence kit of redlock, for PostgreSQL. It goes into the current schema, and loading it again keeps all data.
--
--   SELECT redlock_enter(name, fence);        Records the fence, or raises RL001 if a larger one has entered.
--   SELECT redlock_enter_all(names, fence);   The same for an array of names: all of them, or none.
--   SELECT redlock_once(key);                 True until a transaction that called it with this key has committed.
--   SELECT redlock_highest_fence();           The number to give to `redlock raise-fences`.
--   SELECT redlock_prune_fences(seconds);     Each forgets up to 1,000 rows that are older than that, and returns how
--   SELECT redlock_prune_keys(seconds);       many it forgot.
--
-- Enter first in a transaction, in a statement of its own, and before any savepoint. A role needs SELECT, INSERT and
-- UPDATE on the three tables, and DELETE to prune.

-- An index cannot hold 4,096 bytes, so each `id` is the SHA-256 of the text beside it.
CREATE TABLE IF NOT EXISTS redlock_fences (
  id         bytea PRIMARY KEY,
  name       text NOT NULL,
  fence      bigint NOT NULL,
  entries    bigint NOT NULL,
  entered_at timestamptz NOT NULL  -- In whole minutes, so that most entries change no index.
);

CREATE TABLE IF NOT EXISTS redlock_keys (
  id      bytea PRIMARY KEY,
  key     text NOT NULL,
  done_at timestamptz NOT NULL
);

-- Its one row has the largest fence that was pruned, which stands for the fence of every name that has no row.
CREATE TABLE IF NOT EXISTS redlock_floor (
  id    boolean PRIMARY KEY DEFAULT true CHECK (id),
  fence bigint NOT NULL DEFAULT 0
);
INSERT INTO redlock_floor DEFAULT VALUES ON CONFLICT DO NOTHING;

-- The functions down to redlock_enter are the kit's own helpers.

CREATE OR REPLACE FUNCTION redlock_refuse_input(complaint text) RETURNS bytea LANGUAGE plpgsql AS $$
BEGIN
  RAISE invalid_parameter_value USING MESSAGE = complaint;
END $$;

CREATE OR REPLACE FUNCTION redlock_id(what text, value text) RETURNS bytea LANGUAGE sql AS $$
  SELECT CASE WHEN octet_length(value) BETWEEN 1 AND 4096 THEN sha256(convert_to(value, 'UTF8'))
              ELSE redlock_refuse_input('the ' || what || ' must be text of 1 to 4096 bytes') END
$$;

CREATE OR REPLACE FUNCTION redlock_cutoff(seconds bigint) RETURNS timestamptz LANGUAGE plpgsql AS $$
BEGIN
  IF (seconds BETWEEN 0 AND 1000000000) IS NOT TRUE THEN
    PERFORM redlock_refuse_input('the age must be from 0 to 1000000000 whole seconds');
  END IF;
  RETURN now() - seconds * interval '1 second';
END $$;

-- Has the server end this session if its client pauses in this transaction, and returns after how long. Both settings
-- end with the transaction. `stack` is the caller's PG_CONTEXT, which is one line unless a function called it.
CREATE OR REPLACE FUNCTION redlock_watch_transaction(stack text) RETURNS interval LANGUAGE plpgsql AS $$
DECLARE
  pause_limit interval := coalesce(nullif(current_setting('redlock.pause_limit', true), ''), '30s');
  idle_limit interval := current_setting('idle_in_transaction_session_timeout');
  ignored text;  -- An assignment is several times cheaper than PERFORM.
BEGIN
  IF pause_limit NOT BETWEEN '1 second' AND '1 day' THEN
    PERFORM redlock_refuse_input('redlock.pause_limit must be from 1 second to 1 day');
  END IF;
  IF idle_limit = '0' OR idle_limit > pause_limit THEN
    ignored := set_config('idle_in_transaction_session_timeout', date_part('epoch', pause_limit) || 's', true);
  END IF;
  IF strpos(stack, E'\n') = 0 THEN
    ignored := set_config('redlock.called_by_client', 'on', true);
  END IF;
  RETURN pause_limit;
END $$;

-- Runs at the commit, since only then does autocommit show. The extended protocol then commits outside any query, and
-- the simple one in the lone statement that began the transaction. A function that calls the kit is a transaction.
CREATE OR REPLACE FUNCTION redlock_refuse_autocommit() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  IF current_query() IS NOT NULL AND statement_timestamp() <> transaction_timestamp() THEN
    RETURN NULL;
  END IF;
  -- A semicolon in a string or a comment starts no second statement.
  IF current_setting('redlock.called_by_client', true) = 'on'
      AND regexp_replace(coalesce(current_query(), ''), $re$'[^']*'|--[^\n]*|/\*([^*]|\*+[^*/])*\*+/$re$, '', 'g')
          !~ $re$;\s*[^;\s]$re$ THEN
    RAISE SQLSTATE 'RL002' USING
      MESSAGE = 'the fence kit protects nothing under autocommit. Send BEGIN first, and COMMIT after the work';
  END IF;
  RETURN NULL;
END $$;

-- Waits for a name's advisory lock. The server's idle limit misses a holder that froze in the middle of a request or
-- of a result, so the waiter ends such a session itself, if its role may.
CREATE OR REPLACE FUNCTION redlock_wait(lock_id bigint, pause_limit interval) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  own_timeout text := current_setting('lock_timeout');
  -- A shorter wait would end before the server looks for a deadlock.
  turn text := 2 * date_part('epoch', current_setting('deadlock_timeout')::interval) || 's';
BEGIN
  LOOP
    PERFORM pg_stat_clear_snapshot();
    PERFORM pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid)
      WHERE locktype = 'advisory' AND granted AND database = datid AND datname = current_database()
        AND objsubid = 1 AND (classid::bigint << 32 | objid::bigint) = lock_id
        AND wait_event_type = 'Client' AND state_change < clock_timestamp() - pause_limit;
    BEGIN
      PERFORM set_config('lock_timeout', coalesce(nullif(own_timeout, '0'), turn), true);
      PERFORM pg_advisory_xact_lock(lock_id);
      PERFORM set_config('lock_timeout', own_timeout, true);
      RETURN;
    EXCEPTION WHEN lock_not_available THEN
      IF own_timeout <> '0' THEN
        RAISE;
      END IF;
    END;
  END LOOP;
END $$;

CREATE OR REPLACE FUNCTION redlock_record(new_name text, new_fence bigint, pause_limit interval) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
  name_id bytea := redlock_id('name', new_name);
  lock_id bigint := ('x' || encode(substr(name_id, 1, 8), 'hex'))::bit(64)::bigint;
  recorded bigint;
  is_new boolean;
BEGIN
  IF (new_fence BETWEEN 1 AND 9007199254740991) IS NOT TRUE THEN
    PERFORM redlock_refuse_input('the fence must be a whole number from 1 to 2^53 - 1. Ask for a fenced lease, and '
                                 'pass its fence unchanged');
  END IF;
  -- The row's lock is what excludes. This one only shows a waiter whom it waits for.
  IF NOT pg_try_advisory_xact_lock(lock_id) THEN
    PERFORM redlock_wait(lock_id, pause_limit);
  END IF;

  -- An equal fence writes too, so that a later transaction whose snapshot misses this one fails with 40001.
  INSERT INTO redlock_fences AS f VALUES (name_id, new_name, new_fence, 1, date_trunc('minute', now()))
    ON CONFLICT (id) DO UPDATE
    SET fence = greatest(f.fence, excluded.fence), entries = f.entries + 1, entered_at = excluded.entered_at
    RETURNING f.fence, f.entries = 1 INTO recorded, is_new;

  IF is_new THEN
    IF current_setting('transaction_isolation') IN ('repeatable read', 'serializable') THEN
      -- This locks nothing, and fails with 40001 if the snapshot misses a pruning, which may have taken this name.
      INSERT INTO redlock_floor DEFAULT VALUES ON CONFLICT DO NOTHING;
    END IF;
    SELECT fence INTO STRICT recorded FROM redlock_floor;
  END IF;

  IF new_fence < recorded THEN
    RAISE SQLSTATE 'RL001' USING MESSAGE = format(
      'stale fence %s for "%s": %s is recorded. Take the lock again. If new leases are refused too, run: '
      'redlock raise-fences %3$s', new_fence, regexp_replace(left(new_name, 100), '[^ -~]', '?', 'g'), recorded);
  END IF;
  RETURN true;
END $$;

CREATE OR REPLACE FUNCTION redlock_enter(name text, fence bigint) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
  stack text;
BEGIN
  GET DIAGNOSTICS stack = PG_CONTEXT;
  RETURN redlock_record(name, fence, redlock_watch_transaction(stack));
END $$;

-- It is no overload of redlock_enter, since a driver that sends an array untyped would then enter one name, "{a,b}".
CREATE OR REPLACE FUNCTION redlock_enter_all(names text[], fence bigint) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
  stack text;
  pause_limit interval;
  one_name text;
  entered boolean;
BEGIN
  IF (cardinality(names) BETWEEN 1 AND 1000) IS NOT TRUE THEN
    PERFORM redlock_refuse_input('the names must be an array of 1 to 1000 strings');
  END IF;
  GET DIAGNOSTICS stack = PG_CONTEXT;
  pause_limit := redlock_watch_transaction(stack);
  FOR one_name IN SELECT given FROM unnest(names) AS given ORDER BY given COLLATE "C" LOOP
    entered := redlock_record(one_name, fence, pause_limit);
  END LOOP;
  RETURN entered;
END $$;

CREATE OR REPLACE FUNCTION redlock_once(key text) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
  key_id bytea := redlock_id('key', key);
  stack text;
  ignored interval;
BEGIN
  GET DIAGNOSTICS stack = PG_CONTEXT;
  ignored := redlock_watch_transaction(stack);
  INSERT INTO redlock_keys VALUES (key_id, redlock_once.key, now()) ON CONFLICT DO NOTHING;
  RETURN FOUND;
END $$;

CREATE OR REPLACE FUNCTION redlock_highest_fence() RETURNS bigint LANGUAGE sql STABLE AS $$
  SELECT greatest((SELECT max(fence) FROM redlock_fences), (SELECT fence FROM redlock_floor))
$$;

CREATE OR REPLACE FUNCTION redlock_prune_fences(seconds bigint) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
  cutoff timestamptz := redlock_cutoff(seconds);
  pruned bigint;
  largest bigint;
BEGIN
  -- A fence from the future is not pruned before its time, since it would then shut out every new name.
  WITH gone AS (
    DELETE FROM redlock_fences WHERE id = ANY (ARRAY(
      SELECT id FROM redlock_fences WHERE entered_at <= cutoff AND fence <= date_part('epoch', cutoff) * 1e6
        ORDER BY entered_at LIMIT 1000 FOR UPDATE SKIP LOCKED))
    RETURNING fence)
  SELECT count(*), max(fence) INTO pruned, largest FROM gone;
  UPDATE redlock_floor SET fence = greatest(fence, largest) WHERE pruned > 0;
  RETURN pruned;
END $$;

CREATE OR REPLACE FUNCTION redlock_prune_keys(seconds bigint) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
  cutoff timestamptz := redlock_cutoff(seconds);
  pruned bigint;
BEGIN
  DELETE FROM redlock_keys WHERE id = ANY (ARRAY(
    SELECT id FROM redlock_keys WHERE done_at <= cutoff ORDER BY done_at LIMIT 1000 FOR UPDATE SKIP LOCKED));
  GET DIAGNOSTICS pruned = ROW_COUNT;
  RETURN pruned;
END $$;

DO $$
DECLARE
  entry_point text;
BEGIN
  -- Every caller must meet the same tables, whatever its own search_path and temporary tables are.
  FOREACH entry_point IN ARRAY '{enter,enter_all,once,highest_fence,prune_fences,prune_keys}'::text[] LOOP
    EXECUTE format('ALTER FUNCTION %1$I.redlock_%2$s SET search_path = %1$I, pg_temp', current_schema(), entry_point);
  END LOOP;

  -- These statements lock their tables even when they have nothing to do, so a second load leaves them out.
  IF NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = 'redlock_keys'::regclass AND tgname = 'refuse_autocommit') THEN
    CREATE INDEX ON redlock_fences (entered_at);
    CREATE INDEX ON redlock_keys (done_at);
    CREATE CONSTRAINT TRIGGER refuse_autocommit AFTER INSERT OR UPDATE ON redlock_fences
      INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION redlock_refuse_autocommit();
    CREATE CONSTRAINT TRIGGER refuse_autocommit AFTER INSERT ON redlock_keys
      INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION redlock_refuse_autocommit();
  END IF;
END $$;
