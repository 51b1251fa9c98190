-- Load the fence kit beside these tables. It keeps the fences and the paid orders in tables of its own.

CREATE TABLE accounts (
  name    text PRIMARY KEY,
  balance bigint NOT NULL
);

CREATE TABLE transfers (
  order_id text PRIMARY KEY,
  payer    text REFERENCES accounts,  -- NULL for a deposit, whose money comes from outside.
  payee    text NOT NULL REFERENCES accounts CHECK (payee <> payer),
  amount   bigint NOT NULL CHECK (amount > 0)
);
