-- The tables of the settlement job. They have no fence column and no unique key, since the fence kit needs neither.

CREATE TABLE sales (merchant text NOT NULL, day date NOT NULL, amount bigint NOT NULL);
CREATE TABLE payouts (merchant text NOT NULL, day date NOT NULL, amount bigint NOT NULL);

-- A second call for the same day would pay every merchant again.
CREATE FUNCTION pay_out(settled date) RETURNS void LANGUAGE sql AS $$
  INSERT INTO payouts SELECT merchant, day, sum(amount) FROM sales WHERE day = settled GROUP BY merchant, day
$$;
