-- The fence kit of redlock, for MariaDB and MySQL. Load it into your database with the stock client, as an
-- administrator. Loading it again keeps all data.
--
--   SELECT redlock_enter(name, fence);        Records the fence, or raises RL001 (45001) if a larger one has entered.
--   SELECT redlock_enter_all(names, fence);   The same for a JSON array of names: all of them, or none.
--   SELECT redlock_once(key);                 True until a transaction that called it with this key has committed.
--   SELECT redlock_highest_fence();           The number to give to `redlock raise-fences`.
--   SELECT redlock_prune_fences(seconds);     Each forgets up to 1,000 rows that are older than that, and returns how
--   SELECT redlock_prune_keys(seconds);       many it forgot.
--
-- Enter first in a transaction, in a statement of its own, and before any savepoint. An error leaves the transaction
-- open, so roll it back. With CALL in place of SELECT, the first two do that for you, and make later writes fail.
-- A user needs only EXECUTE.
--
-- Code in a comment that starts with M! is for MariaDB alone, and in one that starts with !80000 for MySQL alone.
-- The functions say READS SQL DATA, which the server does not enforce, since a binary log allows none that says more.
-- A read that must take no lock has the alias `snapshot`, or it would share the locks of the other statements, and says
-- HIGH_PRIORITY, or it would take those that a binary log of statements needs.

-- An index cannot hold 4,096 bytes, so each `id` is the SHA-256 of the bytes beside it. Times are in UTC.
CREATE TABLE IF NOT EXISTS redlock_fences (
  id         BINARY(32) PRIMARY KEY,
  name       VARBINARY(4096) NOT NULL,
  fence      BIGINT NOT NULL,
  entry      BIGINT UNSIGNED NOT NULL,  -- Differs after each entry. It is 0 while the first is under way.
  entered_at DATETIME NOT NULL,         -- In whole minutes, so that most entries change no index.
  INDEX (entered_at)
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS redlock_keys (
  id      BINARY(32) PRIMARY KEY,
  `key`   VARBINARY(4096) NOT NULL,
  done_at DATETIME NOT NULL,
  INDEX (done_at)
) ENGINE = InnoDB;

-- Its one row has the largest fence that was pruned, which stands for the fence of every name that has no row.
CREATE TABLE IF NOT EXISTS redlock_floor (
  id       TINYINT PRIMARY KEY,
  fence    BIGINT NOT NULL,
  prunings BIGINT NOT NULL
) ENGINE = InnoDB;
INSERT IGNORE INTO redlock_floor VALUES (1, 0, 0);
COMMIT;

-- A routine keeps the mode under which it was made.
SET @redlock_sql_mode = @@sql_mode, sql_mode = 'STRICT_ALL_TABLES';
DELIMITER //

-- The routines down to redlock_enter are the kit's own helpers.

CREATE FUNCTION IF NOT EXISTS redlock_cutoff(seconds BIGINT) RETURNS DATETIME(6) NO SQL
BEGIN
  IF (seconds BETWEEN 0 AND 1000000000) IS NOT TRUE THEN
    SIGNAL SQLSTATE '22023' SET MYSQL_ERRNO = 45000,
      MESSAGE_TEXT = 'the age must be from 0 to 1000000000 whole seconds';
  END IF;
  RETURN UTC_TIMESTAMP(6) - INTERVAL seconds SECOND;
END //

-- Checks a call, and inserts or locks the row of its name or key. It waits for a transaction that has that row.
-- `is_new` has a meaning only for a key. A plain read here would fix the caller's snapshot before the wait.
CREATE PROCEDURE IF NOT EXISTS redlock_take(is_key BOOLEAN, row_text LONGBLOB, OUT is_new BOOLEAN)
BEGIN
  DECLARE row_id BINARY(32) DEFAULT UNHEX(SHA2(row_text, 256));
  DECLARE pause_limit BIGINT DEFAULT COALESCE(@redlock_pause_limit, 30);
  DECLARE CONTINUE HANDLER FOR 1062 SET is_new = FALSE;  -- The key is a duplicate.
  IF (LENGTH(row_text) BETWEEN 1 AND 4096) IS NOT TRUE THEN
    SIGNAL SQLSTATE '22023' SET MYSQL_ERRNO = 45000, MESSAGE_TEXT = 'a name or a key must be text of 1 to 4096 bytes';
  ELSEIF pause_limit NOT BETWEEN 1 AND 86400 THEN
    SIGNAL SQLSTATE '22023' SET MYSQL_ERRNO = 45000,
      MESSAGE_TEXT = '@redlock_pause_limit must be from 1 to 86400 seconds';
  END IF;

  -- These have the server end a client that pauses between statements, or while data is on its way.
  /*M! IF @@idle_transaction_timeout NOT BETWEEN 1 AND pause_limit THEN
    SET SESSION idle_transaction_timeout = pause_limit;
  END IF; */
  IF GREATEST(@@net_read_timeout, @@net_write_timeout) > pause_limit THEN
    SET SESSION net_read_timeout = LEAST(CAST(@@net_read_timeout AS SIGNED), pause_limit),
        SESSION net_write_timeout = LEAST(CAST(@@net_write_timeout AS SIGNED), pause_limit);
  END IF;

  SET is_new = TRUE;
  IF is_key THEN
    INSERT INTO redlock_keys VALUES (row_id, row_text, UTC_TIMESTAMP());
  ELSE
    -- A locking read of a missing row would lock the gap, and two new names in one gap would then deadlock.
    INSERT INTO redlock_fences VALUES (row_id, row_text, 0, 0, '2000-01-01') ON DUPLICATE KEY UPDATE id = id;
  END IF;

  -- The error undoes the insert. MySQL shows a BEGIN only in its performance schema, once the transaction has begun.
  IF @@autocommit /*M! AND NOT @@in_transaction */ /*!80000 AND (SELECT autocommit = 'YES'
      FROM performance_schema.events_transactions_current
      WHERE thread_id = PS_CURRENT_THREAD_ID() AND state = 'ACTIVE') */ THEN
    SIGNAL SQLSTATE 'RL002' SET MYSQL_ERRNO = 45002,
      MESSAGE_TEXT = 'the fence kit protects nothing under autocommit. Send BEGIN first, and COMMIT after the work';
  END IF;
END //

-- Records the fence in a row that is taken. A plain read gives the snapshot, and a write or a locking read meets the
-- present. If they differ, the caller's own reads would miss the last holder's writes.
CREATE PROCEDURE IF NOT EXISTS redlock_record(new_name LONGBLOB, new_fence BIGINT)
BEGIN
  DECLARE name_id BINARY(32) DEFAULT UNHEX(SHA2(new_name, 256));
  DECLARE recorded BIGINT;
  DECLARE seen_entry, seen_prunings BIGINT UNSIGNED;
  DECLARE CONTINUE HANDLER FOR NOT FOUND SET seen_entry = NULL;  -- The snapshot is old, so the UPDATE must fail.
  IF (new_fence BETWEEN 1 AND 9007199254740991) IS NOT TRUE THEN
    SIGNAL SQLSTATE '22023' SET MYSQL_ERRNO = 45000, MESSAGE_TEXT =
      'the fence must be a whole number from 1 to 2^53 - 1. Ask for a fenced lease, and pass its fence unchanged';
  END IF;

  SELECT HIGH_PRIORITY fence, entry INTO recorded, seen_entry FROM redlock_fences AS snapshot WHERE id = name_id;
  IF seen_entry = 0 THEN
    -- A new name has the floor as its fence. A pruning that the snapshot misses may have taken this name.
    SELECT HIGH_PRIORITY prunings INTO seen_prunings FROM redlock_floor AS snapshot WHERE id = 1;
    SELECT fence INTO recorded FROM redlock_floor WHERE id = 1 AND prunings = seen_prunings LOCK IN SHARE MODE;
  END IF;
  IF new_fence < recorded THEN
    BEGIN
      -- MySQL allows a message only 128 characters.
      DECLARE message TEXT DEFAULT CONCAT('stale fence ', new_fence, ' for "',
        REGEXP_REPLACE(CONVERT(LEFT(new_name, 26) USING latin1), '[^ -~]', '?'),
        '". Lock again. If still stale: redlock raise-fences ', recorded);
      SIGNAL SQLSTATE 'RL001' SET MYSQL_ERRNO = 45001, MESSAGE_TEXT = message;
    END;
  END IF;

  UPDATE redlock_fences
    SET fence = new_fence, entry = UUID_SHORT(), entered_at = DATE_FORMAT(UTC_TIMESTAMP(), '%Y-%m-%d %H:%i:00')
    WHERE id = name_id AND entry = seen_entry;
  IF ROW_COUNT() <> 1 THEN
    SIGNAL SQLSTATE '40001' SET MYSQL_ERRNO = 45003, MESSAGE_TEXT =
      'this transaction reads from before the last holder committed. Roll back, and enter before any read';
  END IF;
END //

CREATE FUNCTION IF NOT EXISTS redlock_enter(name LONGBLOB, fence BIGINT) RETURNS BOOLEAN READS SQL DATA
BEGIN
  DECLARE ignored BOOLEAN;
  CALL redlock_take(FALSE, name, ignored);
  CALL redlock_record(name, fence);
  RETURN TRUE;
END //

CREATE FUNCTION IF NOT EXISTS redlock_enter_all(names LONGBLOB, fence BIGINT) RETURNS BOOLEAN READS SQL DATA
BEGIN
  DECLARE list LONGTEXT CHARACTER SET utf8mb4 DEFAULT CONVERT(names USING utf8mb4);
  -- A BLOB would put the cursor on disk. One byte more than the limit is enough to refuse a longer name.
  DECLARE name VARBINARY(4097);
  DECLARE ignored BOOLEAN;
  DECLARE pass INT DEFAULT 1;
  DECLARE in_order CURSOR FOR
    SELECT given FROM JSON_TABLE(list, '$[*]' COLUMNS (given VARBINARY(4097) PATH '$')) AS j ORDER BY SHA2(given, 256);
  IF IF(JSON_VALID(list), JSON_TYPE(list) = 'ARRAY' AND JSON_LENGTH(list) BETWEEN 1 AND 1000, FALSE) IS NOT TRUE THEN
    SIGNAL SQLSTATE '22023' SET MYSQL_ERRNO = 45000,
      MESSAGE_TEXT = 'the names must be a JSON array of 1 to 1000 strings';
  END IF;
  -- Recording fixes the snapshot, so it comes after the last wait.
  WHILE pass <= 2 DO
    OPEN in_order;
    BEGIN
      DECLARE EXIT HANDLER FOR NOT FOUND CLOSE in_order;
      LOOP
        FETCH in_order INTO name;
        IF pass = 1 THEN
          CALL redlock_take(FALSE, name, ignored);
        ELSE
          CALL redlock_record(name, fence);
        END IF;
      END LOOP;
    END;
    SET pass = pass + 1;
  END WHILE;
  RETURN TRUE;
END //

-- A function cannot end a transaction, but a procedure can. The read-only one that it begins stops a caller who goes
-- on after the error, and ends with that caller's COMMIT or ROLLBACK.
CREATE PROCEDURE IF NOT EXISTS redlock_enter(name LONGBLOB, fence BIGINT)
BEGIN
  DECLARE ignored BOOLEAN;
  DECLARE EXIT HANDLER FOR SQLEXCEPTION BEGIN ROLLBACK; START TRANSACTION READ ONLY; RESIGNAL; END;
  SELECT redlock_enter(name, fence) INTO ignored;
END //

CREATE PROCEDURE IF NOT EXISTS redlock_enter_all(names LONGBLOB, fence BIGINT)
BEGIN
  DECLARE ignored BOOLEAN;
  DECLARE EXIT HANDLER FOR SQLEXCEPTION BEGIN ROLLBACK; START TRANSACTION READ ONLY; RESIGNAL; END;
  SELECT redlock_enter_all(names, fence) INTO ignored;
END //

CREATE FUNCTION IF NOT EXISTS redlock_once(new_key LONGBLOB) RETURNS BOOLEAN READS SQL DATA
BEGIN
  DECLARE is_new BOOLEAN;
  CALL redlock_take(TRUE, new_key, is_new);
  RETURN is_new;
END //

CREATE FUNCTION IF NOT EXISTS redlock_highest_fence() RETURNS BIGINT READS SQL DATA
BEGIN
  DECLARE highest BIGINT;
  SELECT GREATEST(fence, (SELECT COALESCE(MAX(fence), 0) FROM redlock_fences)) INTO highest FROM redlock_floor;
  RETURN highest;
END //

-- Both prunings find their rows with a plain read, and delete them one by one, since a locking scan would lock gaps.
-- IS TRUE keeps a DELETE off the index of times, where it would wait for the next row too.
CREATE FUNCTION IF NOT EXISTS redlock_prune_fences(seconds BIGINT) RETURNS BIGINT READS SQL DATA
BEGIN
  DECLARE cutoff DATETIME(6) DEFAULT redlock_cutoff(seconds);
  DECLARE recent, batch_end DATETIME(6);
  DECLARE name_id BINARY(32);
  DECLARE pruned, last_fence, largest, old_fence BIGINT DEFAULT 0;
  -- An entry also takes its rows in the order of their ids, and then the floor, so the two cannot deadlock.
  DECLARE old CURSOR FOR SELECT HIGH_PRIORITY id, fence FROM redlock_fences AS snapshot
    WHERE entered_at <= COALESCE(batch_end, cutoff) AND fence <= last_fence ORDER BY id LIMIT 1000;
  DECLARE CONTINUE HANDLER FOR NOT FOUND BEGIN END;  -- With under 1,000 rows, `recent` and `batch_end` stay NULL.

  -- The floor must stay below the next fence of a new name. A fence is normally a time in microseconds, but after
  -- `raise-fences` it only counts up. So a fence is old only if it is old by this clock and beside recent fences.
  SELECT HIGH_PRIORITY entered_at INTO recent FROM redlock_fences AS snapshot ORDER BY entered_at DESC LIMIT 999, 1;
  SELECT HIGH_PRIORITY LEAST(MAX(fence) - seconds * 1000000, TIMESTAMPDIFF(MICROSECOND, '1970-01-01', cutoff))
    INTO last_fence FROM redlock_fences AS snapshot WHERE entered_at >= COALESCE(recent, '1970-01-01');

  -- This spares the cursor from sorting every old row. HIGH_PRIORITY would not reach into a subquery.
  SELECT HIGH_PRIORITY entered_at INTO batch_end FROM redlock_fences AS snapshot
    WHERE entered_at <= cutoff AND fence <= last_fence ORDER BY entered_at LIMIT 999, 1;
  OPEN old;
  BEGIN
    DECLARE EXIT HANDLER FOR NOT FOUND BEGIN END;
    LOOP
      FETCH old INTO name_id, old_fence;
      DELETE FROM redlock_fences WHERE id = name_id AND fence = old_fence AND (entered_at <= cutoff) IS TRUE;
      IF ROW_COUNT() = 1 THEN
        SET pruned = pruned + 1, largest = GREATEST(largest, old_fence);
      END IF;
    END LOOP;
  END;
  IF pruned > 0 THEN
    -- This waits for the transactions that entered a new name, and later ones queue behind it, so it should be short.
    /*M! SET STATEMENT innodb_lock_wait_timeout = 1 FOR */
    UPDATE redlock_floor SET fence = GREATEST(fence, largest), prunings = prunings + 1 WHERE id = 1;
  END IF;
  RETURN pruned;
END //

CREATE FUNCTION IF NOT EXISTS redlock_prune_keys(seconds BIGINT) RETURNS BIGINT READS SQL DATA
BEGIN
  DECLARE cutoff DATETIME(6) DEFAULT redlock_cutoff(seconds);
  DECLARE key_id BINARY(32);
  DECLARE pruned BIGINT DEFAULT 0;
  DECLARE old CURSOR FOR
    SELECT HIGH_PRIORITY id FROM redlock_keys AS snapshot WHERE done_at <= cutoff ORDER BY done_at LIMIT 1000;
  DECLARE EXIT HANDLER FOR NOT FOUND RETURN pruned;
  OPEN old;
  LOOP
    FETCH old INTO key_id;
    DELETE FROM redlock_keys WHERE id = key_id AND (done_at <= cutoff) IS TRUE;
    SET pruned = pruned + ROW_COUNT();
  END LOOP;
END //

-- MySQL has no limit on a pause in a transaction, so this event ends a session that has taken a row and then paused.
/*!80000 CREATE EVENT IF NOT EXISTS redlock_end_pauses ON SCHEDULE EVERY 1 SECOND DO
BEGIN
  DECLARE session_id BIGINT;
  DECLARE paused CURSOR FOR SELECT DISTINCT t.processlist_id FROM performance_schema.metadata_locks AS l
    JOIN performance_schema.threads AS t ON t.thread_id = l.owner_thread_id
    LEFT JOIN performance_schema.user_variables_by_thread AS v
      ON v.thread_id = t.thread_id AND v.variable_name = 'redlock_pause_limit'
    WHERE l.object_schema = DATABASE() AND l.object_name IN ('redlock_fences', 'redlock_keys')
      AND l.lock_type = 'SHARED_WRITE' AND t.processlist_command = 'Sleep'
      AND t.processlist_time > COALESCE(v.variable_value, 30) + 0;
  DECLARE CONTINUE HANDLER FOR 1094 BEGIN END;  -- The session has ended by itself.
  DECLARE EXIT HANDLER FOR NOT FOUND BEGIN END;
  OPEN paused;
  LOOP
    FETCH paused INTO session_id;
    KILL session_id;
  END LOOP;
END */ //

DELIMITER ;
-- A replica's copy of an event is disabled, and stays so when the replica is promoted.
/*!80000 ALTER EVENT redlock_end_pauses ENABLE */;
SET sql_mode = @redlock_sql_mode;
