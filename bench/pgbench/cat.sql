-- "eq 10%".  bench/run fills in the names in braces.
\set query random(0, 499)
\set cat random(0, 9)
SELECT id FROM {table} WHERE cat = :cat ORDER BY {distance} LIMIT 10;
