-- The choice of strategy: by statistics first, and then by what the search finds.
\ir ../lib/recall.sql
SELECT no_plan();

-- Wide codes make distances dear, which is where acorn and fused pay.
CREATE FUNCTION wide(seed bigint) RETURNS real[] LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
  v real[] := vec(seed, 30);
BEGIN
  FOR doubling IN 1..5 LOOP v := v || v; END LOOP;
  RETURN v;
END $$;

CREATE TABLE docs (id int, embedding real[], kind int, rare int) WITH (autovacuum_enabled = off);
ALTER TABLE docs ALTER embedding SET STORAGE plain;
INSERT INTO docs SELECT i, wide(i), nullif(abs(hashint4(i)) % 10, 0), i % 2000
FROM generate_series(1, 24000) i;
CREATE INDEX ON docs USING hnswf (embedding, kind, rare) WITH (ef_construction = 32, bits = 32);
ANALYZE docs (kind, rare);
UPDATE queries SET query = wide(-n);

CREATE FUNCTION claim(name text, null_share real) RETURNS void LANGUAGE sql AS $$
  UPDATE pg_statistic SET stanullfrac = null_share
  WHERE starelid = 'docs'::regclass
    AND staattnum = (SELECT attnum FROM pg_attribute WHERE attrelid = starelid AND attname = name)
$$;

CREATE FUNCTION course(condition text, OUT first text, OUT final text) LANGUAGE sql AS $$
  SELECT scan_index('docs', condition, wide(-1), 10, 'auto');
  SELECT strategy, final_strategy FROM hnswf_last_scan();
$$;

CREATE FUNCTION choice_at(null_share real) RETURNS text LANGUAGE sql AS $$
  SELECT claim('kind', null_share);
  SELECT first FROM course('kind IS NULL');
$$;

-- The table, the index and the query stay the same throughout.
SET hnswf.enable_sweep = off;
SELECT is(choice_at(0.9), 'gate', 'a broad filter is for gate');
SELECT set_has($$SELECT choice_at((percent / 100.0)::real) FROM generate_series(1, 50) percent$$,
               $$VALUES ('fused'), ('acorn')$$, 'some narrower ones are for fused, and some for acorn');
SELECT is(choice_at(0.001), 'exact', 'and a few rows are simply scored');
RESET hnswf.enable_sweep;
SELECT is(choice_at(0.02), 'sweep', 'a sweep beats the traversals on narrow filters');

SELECT claim('kind', 0.9999);
SELECT is((course('kind IS NOT NULL')).final, 'gate', 'a filter is broader than claimed');
SELECT cmp_ok(mean_recall('docs', 'kind IS NOT NULL', query_count => 150), '>=', 0.95::float8,
              'and has its recall');

SELECT claim('rare', 0.9);
SELECT is(first, 'gate', 'a filter that nothing meets is claimed to be broad') FROM course('rare IS NULL');
SELECT isnt(final_strategy, 'gate', 'but the search moves on') FROM hnswf_last_scan();
SELECT cmp_ok(distances, '<', 10000::bigint, 'before it has walked far') FROM hnswf_last_scan();

DELETE FROM pg_statistic WHERE starelid = 'docs'::regclass;
SELECT cmp_ok(mean_recall('docs', condition, query_count => 150), '>=', 0.95::float8,
              'with no statistics: ' || condition)
FROM unnest(ARRAY['kind = 3', 'rare > 10', 'rare < 10']) condition;

SELECT * FROM finish();
