SET client_min_messages = warning;
CREATE EXTENSION IF NOT EXISTS hnswf;

CREATE TABLE notes (id int, tenant int, kind int, title text, v real[]);
INSERT INTO notes
SELECT i, i % 10, i % 100, 'note ' || i, ARRAY[i % 71, i % 73] FROM generate_series(1, 5000) AS i;
CREATE INDEX notes_v ON notes USING hnswf (v, tenant);
CREATE INDEX notes_kind ON notes (kind);
ANALYZE notes;
SET enable_seqscan = off;

-- Conditions in the index, derived or not, and on the heap
EXPLAIN (COSTS OFF)
SELECT id FROM notes
WHERE tenant > 1 AND (tenant < 3 OR tenant > 5) AND title LIKE '%7'
ORDER BY v <-> '{1,2}' LIMIT 3;

-- A threshold, with no LIMIT
SET enable_sort = off;
EXPLAIN (COSTS OFF)
SELECT id FROM notes WHERE v <-> '{1,2}' < 2 ORDER BY v <-> '{1,2}';

-- A second sort key, and a bitmap
EXPLAIN (COSTS OFF)
SELECT id FROM notes WHERE kind = 7 ORDER BY v <-> '{1,2}', id LIMIT 3;

-- The distance comes from the search, not from the Index Scan
EXPLAIN (COSTS OFF, VERBOSE)
SELECT id, 1 - (v <-> '{1,2}') FROM notes ORDER BY v <-> '{1,2}' LIMIT 3;

-- ANALYZE adds the strategy and the work
CREATE FUNCTION search_lines(query text) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    line text;
BEGIN
    FOR line IN EXECUTE 'EXPLAIN (ANALYZE, COSTS OFF, BUFFERS OFF) ' || query LOOP
        IF line ~ '^ *(Search|Tested|Strategy|Estimated S|Observed|Distances|Neighbor|Cells|Heap F)' THEN
            RETURN NEXT regexp_replace(trim(line), '^(Distances|Cells|Heap Fetches): [1-9]\d*', '\1: N');
        END IF;
    END LOOP;
END
$$;
SELECT search_lines($$
    SELECT * FROM generate_series(1, 3) AS g,
    LATERAL (SELECT id FROM notes WHERE tenant = 3 ORDER BY v <-> ARRAY[g, g]::real[]) AS n $$);

DROP FUNCTION search_lines;
DROP TABLE notes;
