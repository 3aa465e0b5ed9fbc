-- "eq 1%".  bench/run fills in the names in braces.
\set query random(0, 499)
\set tenant random(0, 99)
SELECT id FROM {table} WHERE tenant = :tenant ORDER BY {distance} LIMIT 10;
