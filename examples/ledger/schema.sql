CREATE TABLE accounts (
  name    text PRIMARY KEY,
  balance bigint NOT NULL,
  fence   bigint NOT NULL DEFAULT 0  -- The largest that any holder has shown.
);

CREATE TABLE transfers (
  order_id text PRIMARY KEY,  -- Unique, so a retry cannot pay twice.
  payer    text REFERENCES accounts,  -- NULL for a deposit, whose money comes from outside.
  payee    text NOT NULL REFERENCES accounts CHECK (payee <> payer),
  amount   bigint NOT NULL CHECK (amount > 0)
);

-- The check and the write are one call, so a client that pauses never leaves a row locked.
CREATE FUNCTION write_transfer(new_order text, new_payer text, new_payee text, new_amount bigint,
                               payer_balance bigint, payee_balance bigint, holder_fence bigint)
RETURNS text LANGUAGE plpgsql AS $$
BEGIN
  PERFORM FROM accounts WHERE name IN (new_payer, new_payee) ORDER BY name FOR UPDATE;
  IF EXISTS (SELECT FROM accounts WHERE name IN (new_payer, new_payee) AND fence > holder_fence) THEN
    RETURN 'stale';
  END IF;

  INSERT INTO transfers VALUES (new_order, new_payer, new_payee, new_amount) ON CONFLICT DO NOTHING;
  IF NOT FOUND THEN
    RETURN 'duplicate';
  END IF;

  UPDATE accounts SET balance = payer_balance WHERE name = new_payer;
  UPDATE accounts SET balance = payee_balance WHERE name = new_payee;
  RETURN 'written';
END $$;
