-- Sweeps pass over the cells whose digests rule out a match, and no others.
\ir ../lib/recall.sql
SELECT no_plan();

CREATE TABLE docs WITH (autovacuum_enabled = off, vacuum_index_cleanup = on) AS
SELECT i AS id, topical(i) AS embedding, i % 20 AS topic, 't' || i % 20 AS label,
       (i % 20 - 10) / 4::float8 AS weight, date '2020-01-01' + i % 20 + time '00:00' AS at,
       nullif(i % 20, 3) AS nullable, abs(hashint4(i)) % 1000 AS price
FROM generate_series(1, 30000) i;
CREATE INDEX docs_index ON docs USING hnswf (embedding, topic, label, weight, at, nullable, price)
WITH (m = 4, ef_construction = 16);
ANALYZE docs;

-- The share of all cells that a sweep for all the matches, from topic 1, reads.
CREATE FUNCTION cells_swept(condition text) RETURNS float8 LANGUAGE sql AS $$
  SELECT scan_index('docs', condition, topical(-1), 1000, 'sweep', 0.999);
  SELECT scan.cells / info.cells::float8 FROM hnswf_last_scan() scan, hnswf_info('docs_index') info;
$$;

CREATE TABLE conditions AS SELECT unnest(ARRAY[
  'topic = 3', 'topic IN (3, 4)', 'topic BETWEEN 3 AND 4', 'label = ''t3''', 'weight = -1.75',
  'at = ''2020-01-04''', 'nullable IS NULL', 'topic = 3 AND price < 900']) AS condition;

SELECT cmp_ok(cells_swept(condition), '<', 0.5::float8, 'few cells are read for ' || condition)
FROM conditions;
SELECT cmp_ok(mean_recall('docs', condition, 10, 'sweep', 0.999, 40), '>=', 0.99::float8,
              'none that matters is left out for ' || condition)
FROM (SELECT condition FROM conditions
      UNION ALL VALUES ('topic > 17'), ('topic = 3 OR label = ''t4''')) c;

-- Ten rows of topic 7 now claim topic 3, and are the nearest such to their own.
UPDATE docs SET topic = 3 WHERE topic = 7 AND id < 200;
SELECT is(scan_index('docs', 'topic = 3', topical(-7), 10, 'sweep', 0.999),
          scan_index('docs', 'topic = 3', topical(-7), 10, 'exact'), 'a new key is found');

INSERT INTO docs (id, embedding, topic) SELECT -i, topical(30000 + i), 25 FROM generate_series(1, 10) i;
SELECT is(scan_index('docs', 'topic = 25', topical(-15), 10, 'sweep'),
          scan_index('docs', 'topic = 25', topical(-15), 10, 'exact'), 'so is a rare one');
SELECT scan_index('docs', 'topic = 25', topical(-15), 10, 'sweep') IS NULL AS _ \gset
SELECT is(final_strategy, 'sweep', 'by the sweep alone') FROM hnswf_last_scan();

INSERT INTO docs (id, embedding, topic) SELECT -i, topical(30000 + i), 3 FROM generate_series(11, 2000) i;
SELECT cmp_ok(cells_swept('topic = 3'), '>', 0.5::float8, 'scattered matches leave few cells out');
DELETE FROM docs WHERE id < 0;
VACUUM docs;
SELECT cmp_ok(cells_swept('topic = 3'), '<', 0.5::float8, 'VACUUM forgets the keys that are gone');
SELECT cmp_ok(mean_recall('docs', 'topic = 3', 10, 'sweep', 0.999, 40), '>=', 0.99::float8,
              'and keeps the others');

SELECT * FROM finish();
