-- The fence kit of redlock, for MariaDB and MySQL. Load it into your database with the stock client, as an
-- administrator. Loading it again changes nothing.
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

CREATE PROCEDURE IF NOT EXISTS redlock_refuse_input(complaint VARCHAR(128))
  SIGNAL SQLSTATE '22023' SET MYSQL_ERRNO = 45000, MESSAGE_TEXT = complaint //

CREATE PROCEDURE IF NOT EXISTS redlock_refuse_stale(name LONGBLOB, fence BIGINT, recorded BIGINT)
BEGIN
  DECLARE shown TEXT DEFAULT REGEXP_REPLACE(CONVERT(LEFT(name, 100) USING latin1), '[^ -~]', '?');
  DECLARE message TEXT DEFAULT CONCAT('stale fence ', fence, ' for "', shown, '": ', recorded, ' is recorded. ',
    'Take the lock again. If new leases are refused too, run: redlock raise-fences ', recorded);
  -- MySQL allows 128 characters.
  /*!80000 SET message = CONCAT('stale fence ', fence, ' for "', LEFT(shown, 26),
    '". Lock again. If still stale: redlock raise-fences ', recorded); */
  SIGNAL SQLSTATE 'RL001' SET MYSQL_ERRNO = 45001, MESSAGE_TEXT = message;
END //

CREATE FUNCTION IF NOT EXISTS redlock_cutoff(seconds BIGINT) RETURNS DATETIME(6) NO SQL
BEGIN
  IF (seconds BETWEEN 0 AND 1000000000) IS NOT TRUE THEN
    CALL redlock_refuse_input('the age must be from 0 to 1000000000 whole seconds');
  END IF;
  RETURN UTC_TIMESTAMP(6) - INTERVAL seconds SECOND;
END //

-- Inserts a key's row, or locks a name's row and changes nothing in it. Either waits for a transaction that has it.
CREATE PROCEDURE IF NOT EXISTS redlock_insert(is_key BOOLEAN, row_id BINARY(32), row_text LONGBLOB, OUT is_new BOOLEAN)
BEGIN
  DECLARE EXIT HANDLER FOR 1062 SET is_new = FALSE;
  IF is_key THEN
    INSERT INTO redlock_keys VALUES (row_id, row_text, UTC_TIMESTAMP());
    SET is_new = TRUE;
  ELSE
    -- A locking read of a missing row would lock the gap, and two new names in one gap would then deadlock.
    INSERT INTO redlock_fences VALUES (row_id, row_text, 0, 0, '2000-01-01') ON DUPLICATE KEY UPDATE id = id;
  END IF;
END //

-- MySQL cannot limit a pause in a transaction, so a waiter looks each second for a holder that has paused, and ends it.
/*!80000 CREATE PROCEDURE IF NOT EXISTS redlock_insert_past_paused(
  is_key BOOLEAN, row_id BINARY(32), row_text LONGBLOB, pause_limit INT, OUT is_new BOOLEAN)
BEGIN
  DECLARE own_timeout BIGINT DEFAULT @@innodb_lock_wait_timeout;
  DECLARE waited, paused BIGINT DEFAULT 0;
  DECLARE EXIT HANDLER FOR SQLEXCEPTION BEGIN
    SET SESSION innodb_lock_wait_timeout = own_timeout;
    RESIGNAL;
  END;
  SET SESSION innodb_lock_wait_timeout = 1;
  waiting: LOOP
    BEGIN
      DECLARE EXIT HANDLER FOR 1205 BEGIN
        DECLARE CONTINUE HANDLER FOR 1094 BEGIN END;
        SELECT MAX(t.processlist_id) INTO paused FROM performance_schema.data_locks AS l
          JOIN information_schema.innodb_trx AS x ON x.trx_id = l.engine_transaction_id
          JOIN performance_schema.threads AS t ON t.processlist_id = x.trx_mysql_thread_id
          WHERE l.object_schema = DATABASE() AND l.object_name = IF(is_key, 'redlock_keys', 'redlock_fences')
            AND l.lock_status = 'GRANTED' AND l.lock_data LIKE CONCAT('0x', LEFT(HEX(row_id), 32), '%')
            AND t.processlist_command = 'Sleep' AND t.processlist_time > pause_limit;
        SET waited = waited + 1;
        IF paused IS NOT NULL THEN
          KILL paused;
        ELSEIF waited >= own_timeout THEN
          RESIGNAL;
        END IF;
      END;
      CALL redlock_insert(is_key, row_id, row_text, is_new);
      LEAVE waiting;
    END;
  END LOOP;
  SET SESSION innodb_lock_wait_timeout = own_timeout;
END */ //

-- Checks a call, and takes its row. It reads no table, since a read would fix the snapshot before the wait.
CREATE PROCEDURE IF NOT EXISTS redlock_take(is_key BOOLEAN, row_text LONGBLOB, OUT is_new BOOLEAN)
BEGIN
  DECLARE pause_limit INT DEFAULT COALESCE(@redlock_pause_limit, 30);
  IF (LENGTH(row_text) BETWEEN 1 AND 4096) IS NOT TRUE THEN
    CALL redlock_refuse_input(CONCAT('the ', IF(is_key, 'key', 'name'), ' must be text of 1 to 4096 bytes'));
  ELSEIF pause_limit NOT BETWEEN 1 AND 86400 THEN
    CALL redlock_refuse_input('@redlock_pause_limit must be from 1 to 86400 seconds');
  ELSEIF @@autocommit /*M! AND NOT @@in_transaction */ THEN
    BEGIN
      -- MySQL shows that a transaction is open only by refusing to change it.
      DECLARE EXIT HANDLER FOR 1568 BEGIN END;
      /*!80000 SET TRANSACTION READ WRITE; */
      SIGNAL SQLSTATE 'RL002' SET MYSQL_ERRNO = 45002,
        MESSAGE_TEXT = 'the fence kit protects nothing under autocommit. Send BEGIN first, and COMMIT after the work';
    END;
  END IF;
  /*M! IF @@idle_transaction_timeout NOT BETWEEN 1 AND pause_limit THEN
    SET SESSION idle_transaction_timeout = pause_limit;
  END IF;
  CALL redlock_insert(is_key, UNHEX(SHA2(row_text, 256)), row_text, is_new); */
  /*!80000 CALL redlock_insert_past_paused(is_key, UNHEX(SHA2(row_text, 256)), row_text, pause_limit, is_new); */
END //

-- Records the fence in a row that is taken. A plain read gives the snapshot, and a locking read the present. If they
-- differ, the caller's own reads would miss the last holder's writes. The alias keeps a plain read from sharing the
-- locks of the other statements.
CREATE PROCEDURE IF NOT EXISTS redlock_record(new_name LONGBLOB, new_fence BIGINT)
BEGIN
  DECLARE name_id BINARY(32) DEFAULT UNHEX(SHA2(new_name, 256));
  DECLARE recorded BIGINT;
  DECLARE present, seen BIGINT UNSIGNED;
  DECLARE CONTINUE HANDLER FOR NOT FOUND SET seen = NULL;
  IF (new_fence BETWEEN 1 AND 9007199254740991) IS NOT TRUE THEN
    CALL redlock_refuse_input(
      'the fence must be a whole number from 1 to 2^53 - 1. Ask for a fenced lease, and pass its fence unchanged');
  END IF;

  SELECT fence, entry INTO recorded, present FROM redlock_fences WHERE id = name_id FOR UPDATE;
  IF present = 0 THEN
    SELECT fence, prunings INTO recorded, present FROM redlock_floor WHERE id = 1 LOCK IN SHARE MODE;
    SELECT prunings INTO seen FROM redlock_floor AS snapshot WHERE id = 1;
  ELSE
    SELECT entry INTO seen FROM redlock_fences AS snapshot WHERE id = name_id;
  END IF;

  IF new_fence < recorded THEN
    CALL redlock_refuse_stale(new_name, new_fence, recorded);
  ELSEIF (seen = present) IS NOT TRUE THEN
    SIGNAL SQLSTATE '40001' SET MYSQL_ERRNO = 45003, MESSAGE_TEXT =
      'this transaction reads from before the last holder committed. Roll back, and enter before any read';
  END IF;
  UPDATE redlock_fences
    SET fence = new_fence, entry = UUID_SHORT(), entered_at = DATE_FORMAT(UTC_TIMESTAMP(), '%Y-%m-%d %H:%i:00')
    WHERE id = name_id;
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
  DECLARE name LONGBLOB;
  DECLARE ignored BOOLEAN;
  DECLARE pass INT DEFAULT 1;
  DECLARE in_order CURSOR FOR
    SELECT CAST(given AS BINARY) FROM JSON_TABLE(list, '$[*]' COLUMNS (given LONGTEXT CHARACTER SET utf8mb4 PATH '$')) j
    ORDER BY SHA2(given, 256);
  IF IF(JSON_VALID(list), JSON_TYPE(list) = 'ARRAY' AND JSON_LENGTH(list) BETWEEN 1 AND 1000, FALSE) IS NOT TRUE THEN
    CALL redlock_refuse_input('the names must be a JSON array of 1 to 1000 strings');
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

-- Both prunings find their rows with a plain read, and lock them one by one, since a locking scan would lock the gaps.
CREATE FUNCTION IF NOT EXISTS redlock_prune_fences(seconds BIGINT) RETURNS BIGINT READS SQL DATA
BEGIN
  DECLARE cutoff DATETIME(6) DEFAULT redlock_cutoff(seconds);
  -- A fence from the future is not pruned before its time, since it would then shut out every new name.
  DECLARE last_fence BIGINT DEFAULT TIMESTAMPDIFF(MICROSECOND, '1970-01-01', cutoff);
  DECLARE name_id BINARY(32);
  DECLARE pruned, largest, old_fence BIGINT DEFAULT 0;
  DECLARE old CURSOR FOR SELECT id FROM redlock_fences AS snapshot
    WHERE entered_at <= cutoff AND fence <= last_fence ORDER BY entered_at LIMIT 1000;
  OPEN old;
  BEGIN
    DECLARE EXIT HANDLER FOR NOT FOUND BEGIN END;
    LOOP
      FETCH old INTO name_id;
      -- Taking the floor first, and waiting for no row after it, rules out a deadlock with an entry.
      IF pruned = 0 THEN
        SELECT fence INTO largest FROM redlock_floor WHERE id = 1 FOR UPDATE;
      END IF;
      SELECT MAX(fence) INTO old_fence FROM redlock_fences
        WHERE id = name_id AND entered_at <= cutoff AND fence <= last_fence FOR UPDATE SKIP LOCKED;
      IF old_fence IS NOT NULL THEN
        DELETE FROM redlock_fences WHERE id = name_id;
        SET pruned = pruned + 1, largest = GREATEST(largest, old_fence);
      END IF;
    END LOOP;
  END;
  IF pruned > 0 THEN
    UPDATE redlock_floor SET fence = largest, prunings = prunings + 1 WHERE id = 1;
  END IF;
  RETURN pruned;
END //

CREATE FUNCTION IF NOT EXISTS redlock_prune_keys(seconds BIGINT) RETURNS BIGINT READS SQL DATA
BEGIN
  DECLARE cutoff DATETIME(6) DEFAULT redlock_cutoff(seconds);
  DECLARE key_id BINARY(32);
  DECLARE pruned, is_free BIGINT DEFAULT 0;
  DECLARE old CURSOR FOR SELECT id FROM redlock_keys AS snapshot WHERE done_at <= cutoff ORDER BY done_at LIMIT 1000;
  DECLARE EXIT HANDLER FOR NOT FOUND RETURN pruned;
  OPEN old;
  LOOP
    FETCH old INTO key_id;
    SELECT COUNT(*) INTO is_free FROM redlock_keys WHERE id = key_id AND done_at <= cutoff FOR UPDATE SKIP LOCKED;
    IF is_free THEN
      DELETE FROM redlock_keys WHERE id = key_id;
      SET pruned = pruned + 1;
    END IF;
  END LOOP;
END //

DELIMITER ;
SET sql_mode = @redlock_sql_mode;
