-- Recall holds in an index that was filled by inserts, and under churn.
\ir ../lib/recall.sql
SELECT no_plan();

CREATE TABLE docs (id int, embedding real[], price int)
WITH (autovacuum_enabled = off, vacuum_index_cleanup = on);
CREATE INDEX docs_index ON docs USING hnswf (embedding, price) WITH (m = 8, ef_construction = 40);

CREATE PROCEDURE add_docs(first int, last int) LANGUAGE sql AS $$
  INSERT INTO docs SELECT i, topical(i), abs(hashint4(i)) % 100
  FROM generate_series(first, last) i ORDER BY i % 20
$$;

CREATE FUNCTION recall_holds(label text) RETURNS SETOF text LANGUAGE sql AS $$
  SELECT lives_ok($q$SELECT hnswf_verify('docs_index', true)$q$, label || ': verified')
  UNION ALL
  SELECT never_falls_back('docs', 'true', 'gate', label)
  UNION ALL
  SELECT cmp_ok(mean_recall('docs', condition, 10, strategy, query_count => 200), '>=', 0.95::float8,
                format('%s: %s at %s', label, strategy, condition))
  FROM unnest(ARRAY['gate', 'sweep']) strategy, unnest(ARRAY['true', 'price < 20']) condition
$$;

CALL add_docs(1, 10000);
SELECT recall_holds('filled topic by topic, never calibrated');
ANALYZE docs;
SELECT recall_holds('calibrated by ANALYZE');

UPDATE docs SET price = (price + 1) % 100;
SELECT recall_holds('every price updated');
VACUUM docs;
SELECT recall_holds('the old versions vacuumed');

CREATE TABLE sizes AS SELECT pg_relation_size('docs_index') AS bytes;
SELECT format('DELETE FROM docs WHERE id <= %s', round * 2500), 'VACUUM docs',
       format('CALL add_docs(%s, %s)', 7501 + round * 2500, 10000 + round * 2500)
FROM generate_series(1, 4) round \gexec
SELECT recall_holds('every row replaced');
SELECT cmp_ok(pg_relation_size('docs_index'), '<=', (SELECT bytes FROM sizes),
              'freed slots were reused');

DELETE FROM docs WHERE id % 51 <> 0;
SELECT recall_holds('nearly every row dead');
VACUUM docs;
SELECT recall_holds('nearly every row vacuumed');

DELETE FROM docs;
VACUUM docs;
SELECT is((SELECT live_rows + dead_rows FROM hnswf_info('docs_index')), 0::bigint, 'emptied');
CALL add_docs(1, 3000);
SELECT recall_holds('refilled');
SELECT is((SELECT final_strategy FROM hnswf_last_scan()), 'exact', 'the reference was exact');

-- Calibrated while sparse, and then filled with no new cells to show for it.
VACUUM ANALYZE docs;
CALL add_docs(3001, 20000);
SELECT recall_holds('refilled after a calibration');

-- Built when each topic fitted one cell.
DELETE FROM docs WHERE id > 4000;
REINDEX INDEX docs_index;
CALL add_docs(4001, 7500);
SELECT recall_holds('nearly doubled');

-- Rows die at random, so no cell is ever emptied.
CREATE TABLE cell_counts (round int, cells bigint);
SELECT 'DELETE FROM docs WHERE id IN (SELECT id FROM docs ORDER BY hashint4(id + ' || round || ') LIMIT 1500)',
       'VACUUM docs', format('CALL add_docs(%s, %s)', 6001 + round * 1500, 7500 + round * 1500),
       format($$INSERT INTO cell_counts SELECT %s, cells FROM hnswf_info('docs_index')$$, round)
FROM generate_series(1, 10) round \gexec
SELECT is(count(DISTINCT cells), 1::bigint, 'churn stops adding cells') FROM cell_counts WHERE round > 4;
SELECT recall_holds('after ten rounds of churn');

-- Neither copies, which rank all their cells alike, nor inner product leave much space idle.
CREATE FUNCTION idle_share(class text, expression text) RETURNS float8 LANGUAGE plpgsql AS $$
BEGIN
  DROP TABLE IF EXISTS filled;
  CREATE TABLE filled (embedding real[]);
  EXECUTE format('CREATE INDEX filled_index ON filled USING hnswf (embedding %s)
                  WITH (m = 4, ef_construction = 16)', class);
  EXECUTE format('INSERT INTO filled SELECT %s FROM generate_series(1, 16000) i', expression);
  RETURN (SELECT free_slots::float8 / (free_slots + live_rows) FROM hnswf_info('filled_index'));
END $$;
SET client_min_messages = warning;
SELECT cmp_ok(idle_share(class, expression), '<', 0.35::float8, format('%s of %s', class, expression))
FROM unnest(ARRAY['real_l2_ops', 'real_ip_ops']) class,
     unnest(ARRAY['vec(i, 64)', 'vec(CASE WHEN i < 1000 THEN i ELSE 1 END, 64)']) expression;

SELECT * FROM finish();
