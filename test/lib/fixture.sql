-- Seeded tables, and checks of the index on them, for the Perl and isolation
-- tests.  A check returns 'ok' or raises an error that says what was wrong.

CREATE EXTENSION hnswf;

CREATE FUNCTION vec(seed bigint, dimensions int DEFAULT 8) RETURNS real[]
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN ARRAY(SELECT (hashint8(seed * 20000 + i) / 2147483648::float8)::real
             FROM generate_series(1, dimensions) i);

-- One row in 97 has no vector.
CREATE FUNCTION new_items(first int, last int, dimensions int DEFAULT 8)
RETURNS TABLE (id int, embedding real[], tenant int, tags int[])
LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
  SELECT i, CASE WHEN i % 97 <> 0 THEN vec(i, dimensions) END, i % 10, ARRAY[i % 7, 7 + i % 13]
  FROM generate_series(first, last) i;
END;

-- Makes a table of that name, with the index NAME_index.
CREATE PROCEDURE create_items(row_count int, name text DEFAULT 'items',
                              options text DEFAULT 'm = 8', persistence text DEFAULT '',
                              dimensions int DEFAULT 8)
LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE format('CREATE %s TABLE %I WITH (autovacuum_enabled = off, vacuum_truncate = off,
                                           vacuum_index_cleanup = on)
                  AS SELECT * FROM new_items(1, %s, %s)', persistence, name, row_count, dimensions);
  EXECUTE format('CREATE INDEX %I ON %I USING hnswf (embedding, tenant, tags) WITH (seed = 1, %s)',
                 name || '_index', name, options);
END $$;

CREATE TYPE hit AS (tid tid, distance float8);

-- The SQL for a row's distance from the query, by the operator and the vector
-- type of the table's index.
CREATE FUNCTION distance_sql(tab regclass, query real[]) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
  RETURN coalesce(
    (SELECT format('embedding %s %L::real[]::%s', oprname, query, oprright::regtype)
     FROM pg_index
     JOIN pg_opclass class ON class.oid = indclass[0]
     JOIN pg_am am ON am.oid = opcmethod AND amname = 'hnswf'
     JOIN pg_amop ON amopfamily = opcfamily AND amopstrategy = 1 AND amoprighttype = opcintype
     JOIN pg_operator operator ON operator.oid = amopopr
     WHERE indrelid = tab ORDER BY indexrelid LIMIT 1),
    format('embedding <-> %L', query));
END $$;

CREATE FUNCTION scan_table(tab regclass, condition text, query real[]) RETURNS hit[]
LANGUAGE plpgsql SET enable_indexscan = off SET enable_bitmapscan = off SET jit = off AS $$
DECLARE
  hits hit[];
BEGIN
  EXECUTE format('SELECT ARRAY(SELECT (ctid, %s)::hit FROM %s WHERE %s ORDER BY (%1$s) + 0)',
                 distance_sql(tab, query), tab, condition)
    INTO hits;
  RETURN hits;
END $$;

-- A NULL k means no LIMIT.
CREATE FUNCTION scan_index(tab regclass, condition text, query real[], k int,
                           strategy text, target_recall float8 DEFAULT 0.95) RETURNS hit[]
LANGUAGE plpgsql SET enable_seqscan = off SET enable_bitmapscan = off SET cpu_operator_cost = 0.1
SET jit = off SET hnswf.strategy = auto SET hnswf.target_recall = 0.95 AS $$
DECLARE
  statement text := format('SELECT ctid, %s FROM %s WHERE %s ORDER BY 2 %s',
                           distance_sql(tab, query), tab, condition, 'LIMIT ' || k);
  plan text;
  hits hit[];
BEGIN
  PERFORM set_config('hnswf.strategy', strategy, true),
          set_config('hnswf.target_recall', target_recall::text, true);
  EXECUTE 'EXPLAIN (FORMAT yaml, COSTS off) ' || statement INTO plan;
  ASSERT plan LIKE '%Order By%', 'not an ordered index scan: ' || plan;
  EXECUTE format('SELECT ARRAY(SELECT found::hit FROM (%s) found)', statement) INTO hits;
  RETURN hits;
END $$;

-- Requires an answer to have only matching rows, each once, as many as there
-- should be, and in order.  Returns its recall.
CREATE FUNCTION check_answer(answer hit[], matches hit[], k int, label text) RETURNS float8
LANGUAGE plpgsql AS $$
DECLARE
  expected_rows int := least(k, cardinality(matches));
  distances float8[] := ARRAY(SELECT distance FROM unnest(answer));
BEGIN
  ASSERT cardinality(answer) = expected_rows,
    format('%s: %s rows instead of %s', label, cardinality(answer), expected_rows);
  ASSERT NOT EXISTS (SELECT * FROM unnest(answer) EXCEPT ALL SELECT * FROM unnest(matches)),
    format('%s: a row is repeated or does not match', label);
  ASSERT distances = ARRAY(SELECT d FROM unnest(distances) d ORDER BY d),
    format('%s: out of order: %s', label, distances);
  RETURN CASE WHEN expected_rows = 0 THEN 1 ELSE
    (SELECT count(*)::float8 / expected_rows
     FROM (SELECT unnest(distances) INTERSECT ALL
           SELECT distance FROM unnest(matches[:expected_rows])) common)
  END;
END $$;

-- Holds one query to the promises, under every strategy.  Beside writers, call
-- it at REPEATABLE READ.
CREATE FUNCTION check_query(condition text, query real[], tab regclass DEFAULT 'items'::text)
RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  matches hit[] := scan_table(tab, condition, query);
  strategy text;
BEGIN
  FOREACH strategy IN ARRAY '{auto, gate, acorn, fused, linked, sweep, post}'::text[] LOOP
    PERFORM check_answer(scan_index(tab, condition, query, 10, strategy), matches, 10,
                         format('%s, %s', condition, strategy));
  END LOOP;
  ASSERT check_answer(scan_index(tab, condition, query, 10, 'auto', 1), matches, 10, condition) = 1,
    condition || ': not exact at a target recall of 1';
  PERFORM check_answer(scan_index(tab, condition, query, NULL, 'auto'), matches, NULL, condition);
  RETURN 'ok';
END $$;

CREATE FUNCTION dimensions_of(tab regclass) RETURNS int LANGUAGE plpgsql AS $$
DECLARE
  dimensions int;
BEGIN
  EXECUTE format('SELECT cardinality(embedding::real[]) FROM %s
                  WHERE embedding IS NOT NULL LIMIT 1', tab)
    INTO dimensions;
  RETURN coalesce(dimensions, 8);
END $$;

CREATE FUNCTION indexes_of(tab regclass) RETURNS SETOF regclass LANGUAGE sql AS $$
  SELECT indexrelid::regclass FROM pg_index JOIN pg_class ON oid = indexrelid
  WHERE indrelid = tab AND relam = (SELECT oid FROM pg_am WHERE amname = 'hnswf')
$$;

-- The verifier, then the promises.
CREATE FUNCTION check_promises(tab regclass DEFAULT 'items'::text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
  PERFORM hnswf_verify(index, true) FROM indexes_of(tab) index;
  ASSERT FOUND, 'there is no index';
  PERFORM check_query(condition, vec(-n, dimensions_of(tab)), tab)
  FROM unnest(ARRAY['true', 'tenant = 3', 'tenant < 2 AND tags && ''{4}'''])
    WITH ORDINALITY AS conditions (condition, n);
  RETURN 'ok';
END $$;

-- The recall of a graph strategy by itself.  A traversal that runs out of nodes
-- falls back to "exact", whose perfect answer must not count for the graph.  With
-- few matches even a sound graph runs out, so there it does count.
CREATE FUNCTION traversal_recall(tab regclass, condition text, query real[], strategy text)
RETURNS float8 LANGUAGE plpgsql AS $$
DECLARE
  matches hit[] := scan_table(tab, condition, query);
  recall float8 := check_answer(scan_index(tab, condition, query, 10, strategy), matches, 10, strategy);
BEGIN
  IF (SELECT final_strategy FROM hnswf_last_scan()) = 'exact'
     AND (SELECT count(distance) FROM unnest(matches)) >= 30 THEN
    RETURN 0;
  END IF;
  RETURN recall;
END $$;

-- The floor is below the target because this is a mean of only ten queries.
CREATE FUNCTION check_graph(tab regclass, condition text, strategy text) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
  recall float8 := (SELECT avg(traversal_recall(tab, condition, query, strategy))
                    FROM generate_series(1, 10) n, vec(-n, dimensions_of(tab)) query);
BEGIN
  ASSERT recall >= 0.85, format('the recall of %s is %s', strategy, recall);
  RETURN 'ok';
END $$;

-- The promises, and that the graph, and a tenant's if there is one, still leads
-- to the nearest rows.
CREATE FUNCTION check_index(tab regclass DEFAULT 'items'::text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
  PERFORM check_promises(tab);
  PERFORM check_graph(tab, 'true', 'gate');
  IF EXISTS (SELECT FROM indexes_of(tab) index, hnswf_info(index) WHERE linked_columns > 0) THEN
    PERFORM check_graph(tab, 'tenant = 3', 'linked');
  END IF;
  RETURN 'ok';
END $$;
