-- Checks of what the index filters, for the pgTAP tests.  They read a table
-- with the columns id and embedding.

\set ON_ERROR_STOP on
SET client_min_messages = warning;
SET jit = off;
CREATE EXTENSION pgtap;
CREATE EXTENSION hnswf;

-- A number from 0 to n - 1 that depends only on the row and the salt.
CREATE FUNCTION pick(id int, salt int, n int) RETURNS int
LANGUAGE sql IMMUTABLE RETURN abs(hashint8(id * 1000::bigint + salt) % n);

CREATE FUNCTION point_of(id int) RETURNS real[]
LANGUAGE sql IMMUTABLE
RETURN ARRAY[pick(id, 901, 9973), pick(id, 902, 9973), pick(id, 903, 9973), pick(id, 904, 9973)];

-- Prepares and runs a query that returns ids, under a generic plan if it has
-- arguments.
CREATE FUNCTION run(query text, arguments text, OUT ids int[], OUT plan text)
LANGUAGE plpgsql SET plan_cache_mode = force_generic_plan AS $$
DECLARE
  call text := 'EXECUTE checked' || coalesce('(' || arguments || ')', '');
  id int;
BEGIN
  IF EXISTS (SELECT FROM pg_prepared_statements WHERE name = 'checked') THEN
    DEALLOCATE checked;
  END IF;
  EXECUTE 'PREPARE checked AS ' || query;
  EXECUTE 'EXPLAIN (FORMAT yaml, COSTS off) ' || call INTO plan;
  ids := '{}';
  FOR id IN EXECUTE call LOOP
    ids := ids || id;
  END LOOP;
END $$;

CREATE FUNCTION by_table(tab text, condition text, arguments text DEFAULT NULL, k int DEFAULT NULL)
RETURNS int[] LANGUAGE sql SET enable_indexscan = off SET enable_bitmapscan = off
RETURN (run(format('SELECT id FROM %s WHERE %s ORDER BY (embedding <-> %L) + 0 %s',
                   tab, condition, point_of(0), 'LIMIT ' || k), arguments)).ids;

CREATE FUNCTION by_index(tab text, condition text, arguments text DEFAULT NULL, k int DEFAULT NULL,
                         OUT ids int[], OUT plan text)
LANGUAGE sql SET enable_seqscan = off SET enable_bitmapscan = off SET enable_sort = off
SET hnswf.target_recall = 1
RETURN run(format('SELECT id FROM %s WHERE %s ORDER BY embedding <-> %L %s',
                  tab, condition, point_of(0), 'LIMIT ' || k), arguments);

CREATE FUNCTION last_fetches() RETURNS int
LANGUAGE sql RETURN (SELECT heap_fetches FROM hnswf_last_scan());

-- What is wrong with the search for all matching rows, or NULL.  It may read
-- "slack" heap rows besides; with a NULL slack, any number.
CREATE FUNCTION fault(tab text, condition text, slack int DEFAULT 0, arguments text DEFAULT NULL)
RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  expected int[] := by_table(tab, condition, arguments);
  found record := by_index(tab, condition, arguments);
  fetches int := last_fetches();
  label text := concat_ws(' with ', left(condition, 2000), left(arguments, 200));
BEGIN
  IF found.ids <> expected THEN
    RETURN format('%s: %s rows, but should be %s', label, cardinality(found.ids), cardinality(expected));
  ELSIF found.plan LIKE '%One-Time Filter: "false"%' THEN
    RETURN NULL;
  ELSIF found.plan NOT LIKE '%Order By%' THEN
    RETURN format('%s: not an ordered index scan: %s', label, found.plan);
  ELSIF fetches > cardinality(expected) + slack THEN
    RETURN format('%s: %s heap rows for %s matches', label, fetches, cardinality(expected));
  END IF;
  RETURN NULL;
END $$;

CREATE FUNCTION filters(tab text, condition text, slack int DEFAULT 0, arguments text DEFAULT NULL)
RETURNS text LANGUAGE sql
RETURN is(fault(tab, condition, slack, arguments), NULL,
          left(regexp_replace(concat_ws(' with ', condition, arguments), '\s+', ' ', 'g'), 120));
