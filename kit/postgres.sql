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

-- Every caller must meet the same tables, whatever its own search_path and temporary tables are. So the public
-- functions keep this path, and the end of the file puts the session's own back.
DO $$ BEGIN
  PERFORM set_config('redlock.own_search_path', current_setting('search_path'), false);
  PERFORM set_config('search_path', format('%I, pg_temp', current_schema()), false);
END $$;

-- An index cannot hold 4,096 bytes, so each `id` is the SHA-256 of the text beside it.
CREATE TABLE IF NOT EXISTS redlock_fences (
  id         bytea PRIMARY KEY,
  name       text NOT NULL,
  fence      bigint NOT NULL,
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

---- Helpers: checking input

-- It has a result type only so that redlock_id can call it.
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

---- Helpers: refusing autocommit, and bounding a pause

-- Has the server end this session if its client pauses in this transaction, and returns after how long. It also notes
-- whether the client itself called the kit: `stack` is the caller's PG_CONTEXT, which then has one line. Both settings
-- end with the transaction.
CREATE OR REPLACE FUNCTION redlock_watch_transaction(stack text) RETURNS interval LANGUAGE plpgsql AS $$
DECLARE
  pause_limit interval := coalesce(nullif(current_setting('redlock.pause_limit', true), ''), '30s');
  idle_limit interval := current_setting('idle_in_transaction_session_timeout');
  ignored text;  -- An assignment is cheaper than PERFORM.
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

-- A trigger runs this at the commit, since only then does autocommit show.
CREATE OR REPLACE FUNCTION redlock_refuse_autocommit() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  -- The usual case is a COMMIT that came later than the BEGIN. Under autocommit, the extended protocol commits outside
  -- any query, and the simple protocol in the query that began the transaction.
  IF current_query() IS NOT NULL AND statement_timestamp() <> transaction_timestamp() THEN
    RETURN NULL;
  END IF;
  -- The user's own function is a whole transaction.
  IF current_setting('redlock.called_by_client', true) IS DISTINCT FROM 'on' THEN
    RETURN NULL;
  END IF;
  -- So is a query of several statements. A semicolon in a string or a comment starts no statement.
  IF regexp_replace(current_query(), $re$'[^']*'|--[^\n]*|/\*([^*]|\*+[^*/])*\*+/$re$, '', 'g')
      ~ $re$;\s*[^;\s]$re$ THEN
    RETURN NULL;
  END IF;
  RAISE SQLSTATE 'RL002' USING
    MESSAGE = 'the fence kit protects nothing under autocommit. Send BEGIN first, and COMMIT after the work';
END $$;

-- Waits for a name's advisory lock. The server's idle limit misses a holder that froze in the middle of a request or
-- of a result, so the waiter ends such a session itself. It sees only the sessions of its own role, unless it has
-- pg_read_all_stats.
CREATE OR REPLACE FUNCTION redlock_wait(lock_id bigint, pause_limit interval) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  own_timeout text := current_setting('lock_timeout');
  -- A shorter turn would end before the server looks for a deadlock.
  turn text := 2 * date_part('epoch', current_setting('deadlock_timeout')::interval) || 's';
BEGIN
  LOOP
    PERFORM pg_stat_clear_snapshot();
    -- CASE reads pg_locks, which is costly, only if some session has paused.
    PERFORM pg_terminate_backend(pid) FROM pg_stat_activity AS session
      WHERE CASE WHEN wait_event_type = 'Client' AND xact_start IS NOT NULL AND datname = current_database()
                      AND state_change < clock_timestamp() - pause_limit
            THEN EXISTS (SELECT FROM pg_locks WHERE pid = session.pid AND locktype = 'advisory' AND granted
                           AND objsubid = 1 AND (classid::bigint << 32 | objid::bigint) = lock_id) END;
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

---- Helper: the fence check

CREATE OR REPLACE FUNCTION redlock_record(new_name text, new_fence bigint, pause_limit interval) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
  name_id bytea := redlock_id('name', new_name);
  lock_id bigint := hashtextextended(new_name COLLATE "C", 0);
  recorded bigint;
BEGIN
  IF (new_fence BETWEEN 1 AND 9007199254740991) IS NOT TRUE THEN
    PERFORM redlock_refuse_input('the fence must be a whole number from 1 to 2^53 - 1. Ask for a fenced lease, and '
                                 'pass its fence unchanged');
  END IF;
  -- Unlike the row's own lock, an advisory one shows a waiter whom it waits for.
  IF NOT pg_try_advisory_xact_lock(lock_id) THEN
    PERFORM redlock_wait(lock_id, pause_limit);
  END IF;

  -- An equal fence writes too, so that a later transaction whose snapshot misses this one fails with 40001.
  UPDATE redlock_fences SET fence = greatest(fence, new_fence), entered_at = date_trunc('minute', now())
    WHERE id = name_id RETURNING fence INTO recorded;

  IF NOT FOUND THEN
    -- ON CONFLICT fails with 40001 if it meets a row that is newer than the snapshot. So the first statement notices
    -- a holder that the snapshot misses, and the second a pruning, which may have taken this name.
    INSERT INTO redlock_fences VALUES (name_id, new_name, new_fence, date_trunc('minute', now()))
      ON CONFLICT DO NOTHING RETURNING fence INTO STRICT recorded;
    IF current_setting('transaction_isolation') IN ('repeatable read', 'serializable') THEN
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

---- The public functions

CREATE OR REPLACE FUNCTION redlock_enter(name text, fence bigint) RETURNS boolean
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
  stack text;
BEGIN
  GET DIAGNOSTICS stack = PG_CONTEXT;
  RETURN redlock_record(name, fence, redlock_watch_transaction(stack));
END $$;

-- It is no overload of redlock_enter, since a driver that sends an array untyped would then enter one name, "{a,b}".
CREATE OR REPLACE FUNCTION redlock_enter_all(names text[], fence bigint) RETURNS boolean
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
  stack text;
  pause_limit interval;
  one_name text;
  ignored boolean;
BEGIN
  IF (cardinality(names) BETWEEN 1 AND 1000) IS NOT TRUE THEN
    PERFORM redlock_refuse_input('the names must be an array of 1 to 1000 strings');
  END IF;
  GET DIAGNOSTICS stack = PG_CONTEXT;
  pause_limit := redlock_watch_transaction(stack);
  FOR one_name IN SELECT given FROM unnest(names) AS given ORDER BY given COLLATE "C" LOOP
    ignored := redlock_record(one_name, fence, pause_limit);
  END LOOP;
  RETURN true;
END $$;

CREATE OR REPLACE FUNCTION redlock_once(key text) RETURNS boolean
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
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

CREATE OR REPLACE FUNCTION redlock_highest_fence() RETURNS bigint
LANGUAGE sql STABLE SET search_path FROM CURRENT AS $$
  SELECT greatest((SELECT max(fence) FROM redlock_fences), (SELECT fence FROM redlock_floor))
$$;

CREATE OR REPLACE FUNCTION redlock_prune_fences(seconds bigint) RETURNS bigint
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
  cutoff timestamptz := redlock_cutoff(seconds);
  last_fence bigint;
  pruned bigint;
  largest bigint;
BEGIN
  -- The floor must stay below the next fence of a new name. A fence is normally a time in microseconds, but after
  -- `raise-fences` it only counts up. So a fence is old only if it is old by this clock and beside recent fences.
  SELECT least(max(fence), date_part('epoch', now()) * 1e6) - seconds * 1e6 INTO last_fence
    FROM (SELECT fence FROM redlock_fences ORDER BY entered_at DESC LIMIT 1000) AS recent;
  WITH gone AS (
    DELETE FROM redlock_fences WHERE id = ANY (ARRAY(
      SELECT id FROM redlock_fences WHERE entered_at <= cutoff AND fence <= last_fence
        ORDER BY entered_at LIMIT 1000 FOR UPDATE SKIP LOCKED))
    RETURNING fence)
  SELECT count(*), max(fence) INTO pruned, largest FROM gone;
  UPDATE redlock_floor SET fence = greatest(fence, largest) WHERE pruned > 0;
  RETURN pruned;
END $$;

CREATE OR REPLACE FUNCTION redlock_prune_keys(seconds bigint) RETURNS bigint
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
  cutoff timestamptz := redlock_cutoff(seconds);
  pruned bigint;
BEGIN
  DELETE FROM redlock_keys WHERE id = ANY (ARRAY(
    SELECT id FROM redlock_keys WHERE done_at <= cutoff ORDER BY done_at LIMIT 1000 FOR UPDATE SKIP LOCKED));
  GET DIAGNOSTICS pruned = ROW_COUNT;
  RETURN pruned;
END $$;

DO $$ BEGIN
  -- These statements lock their tables even when they have nothing to do, so a second load leaves them out.
  IF NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = 'redlock_keys'::regclass AND tgname = 'refuse_autocommit') THEN
    CREATE INDEX ON redlock_fences (entered_at);
    CREATE INDEX ON redlock_keys (done_at);
    CREATE CONSTRAINT TRIGGER refuse_autocommit AFTER INSERT OR UPDATE ON redlock_fences
      INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION redlock_refuse_autocommit();
    CREATE CONSTRAINT TRIGGER refuse_autocommit AFTER INSERT ON redlock_keys
      INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION redlock_refuse_autocommit();
  END IF;
  PERFORM set_config('search_path', current_setting('redlock.own_search_path'), false);
END $$;
