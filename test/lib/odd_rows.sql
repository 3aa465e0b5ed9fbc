-- Tables with odd rows, and what searches for the others find and cost.
\ir recall.sql

-- Two models' vectors, with different means and scales.  Negative ids are queries.
CREATE FUNCTION embed(seed bigint, model int, scale float8, distance float8) RETURNS real[]
LANGUAGE sql IMMUTABLE
RETURN ARRAY(SELECT (scale * (x + distance * mean))::real
             FROM unnest(topical(seed, 20, 48), vec(seed + 100000, 48), vec(-model, 48))
               AS elements (topic, noise, mean), LATERAL (SELECT topic / 2 + noise / 2) sum (x));

CREATE TABLE source AS
SELECT id, embed(id, 1, 1, 2) AS old, embed(id, 2, 3, 10) AS new, id % 100 AS kind
FROM generate_series(-60, 4000) id;

CREATE FUNCTION filled(value real) RETURNS real[] LANGUAGE sql RETURN array_fill(value, '{48}');
CREATE FUNCTION scaled(vector real[], factor real) RETURNS real[] LANGUAGE sql
RETURN ARRAY(SELECT x * factor FROM unnest(vector) x);

-- "built" and "inserted" select from the rows of the source; "changed" follows.
CREATE TABLE situations (name text, built text, inserted text, changed text, models text[]);
INSERT INTO situations VALUES
  ('built', 'old', NULL, NULL, '{old}'),
  ('created empty', NULL, 'old', NULL, '{old}'),
  ('one row of another scale', 'old', 'CASE id WHEN 1 THEN scaled(old, 1000) END', NULL, '{old}'),
  ('rows of other scales, built', 'CASE WHEN id % 101 = 0 THEN scaled(old, id) ELSE old END',
   NULL, NULL, '{old}'),
  ('sentinels, built', 'CASE WHEN id % 101 = 0 THEN filled(-999999) ELSE old END', NULL, NULL, '{old}'),
  ('a placeholder first', NULL, 'CASE id WHEN 1 THEN filled(-999999) ELSE old END', NULL, '{old}'),
  ('copies first', NULL, 'CASE WHEN id <= 2000 THEN filled(1) ELSE old END', NULL, '{old}'),
  ('a minority, built', 'CASE WHEN id % 19 = 0 THEN new ELSE old END', NULL, NULL, '{old, new}'),
  ('a minority, inserted', 'CASE WHEN id % 19 <> 0 THEN old END', 'CASE WHEN id % 19 = 0 THEN new END',
   NULL, '{old, new}'),
  ('a second half, built', 'CASE WHEN id <= 2000 THEN old ELSE new END', NULL, NULL, '{old, new}'),
  ('a second half, inserted', 'CASE WHEN id <= 2000 THEN old END', 'CASE WHEN id > 2000 THEN new END',
   NULL, '{old, new}'),
  ('re-embedded', 'old', NULL,
   'UPDATE docs SET embedding = new FROM source WHERE source.id = docs.id', '{new}');

CREATE PROCEDURE create_docs(situation situations, metric text, bits int) LANGUAGE plpgsql AS $$
DECLARE
  load text := 'INSERT INTO docs SELECT id, %1$s, kind FROM source
                WHERE id > 0 AND %1$s IS NOT NULL ORDER BY id';
BEGIN
  CREATE TABLE docs (id int, embedding real[], kind int)
  WITH (autovacuum_enabled = off, vacuum_index_cleanup = on);
  EXECUTE format(load, coalesce(situation.built, 'NULL::real[]'));
  EXECUTE format('CREATE INDEX docs_index ON docs USING hnswf (embedding real_%s_ops, kind)
                  WITH (seed = 1, bits = %s)', metric, bits);
  EXECUTE format(load, coalesce(situation.inserted, 'NULL::real[]'));
  EXECUTE coalesce(situation.changed, '');
END $$;

-- scan_index() checks the plan.
CREATE FUNCTION measure(model text, condition text, strategy text, target float8,
                        OUT recall float8, OUT heap_reads float8) LANGUAGE plpgsql AS $$
DECLARE
  query real[];
  answer hit[];
BEGIN
  recall := 0;
  heap_reads := 0;
  FOR query IN EXECUTE format('SELECT %I FROM source WHERE id < 0', model) LOOP
    answer := scan_index('docs', condition, query, 10, strategy, target);
    heap_reads := heap_reads + (SELECT heap_fetches FROM hnswf_last_scan()) / 60.0;
    recall := recall + recall_by_distance(answer, scan_index('docs', condition, query, 10, 'exact')) / 60;
  END LOOP;
END $$;
