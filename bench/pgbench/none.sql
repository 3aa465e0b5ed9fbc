-- No filter.  bench/run fills in the names in braces.
\set query random(0, 499)
SELECT id FROM {table} ORDER BY {distance} LIMIT 10;
