-- The option link_columns after a linked column was renamed.
SET client_min_messages = error;
CREATE EXTENSION IF NOT EXISTS pgtap;
CREATE EXTENSION IF NOT EXISTS hnswf;
SELECT no_plan();

CREATE FUNCTION links(tab regclass) RETURNS int LANGUAGE sql AS $$
  SELECT linked_columns FROM pg_index, hnswf_info(indexrelid) WHERE indrelid = tab
$$;

-- A new type makes core define the index again, and then build it or keep its pages.

CREATE TABLE rebuilt (v real[], old int, kept int, other int);
CREATE INDEX rebuilt_index ON rebuilt USING hnswf (v, old, kept, other) WITH (link_columns = 'kept, old', m = 5);
ALTER TABLE rebuilt RENAME old TO "New, name";
ALTER TABLE rebuilt ALTER other TYPE bigint;
SELECT bag_eq($$SELECT unnest(reloptions) FROM pg_class WHERE relname = 'rebuilt_index'$$,
              ARRAY['m=5', 'link_columns=kept, "New, name"'], 'the option takes the present name');
TRUNCATE rebuilt;
SELECT is(links('rebuilt'), 2, 'TRUNCATE');
CREATE TABLE alike (LIKE rebuilt INCLUDING ALL);
SELECT is(links('alike'), 2, 'LIKE');
REINDEX INDEX CONCURRENTLY rebuilt_index;
SELECT is(links('rebuilt'), 2, 'REINDEX CONCURRENTLY');
SELECT pg_get_indexdef('rebuilt_index'::regclass) AS dumped \gset
DROP INDEX rebuilt_index;
:dumped;
SELECT is(links('rebuilt'), 2, 'a dump');

CREATE TABLE reused (v real[], old int, other varchar(5));
CREATE INDEX ON reused USING hnswf (v, old, other) WITH (link_columns = old);
ALTER TABLE reused RENAME old TO new;
ALTER TABLE reused ALTER other TYPE varchar(9);
TRUNCATE reused;
SELECT is(links('reused'), 1, 'a change of type that builds nothing');
ALTER TABLE reused RENAME new TO newer;
ALTER TABLE reused ALTER newer TYPE bigint;
TRUNCATE reused;
SELECT is(links('reused'), 1, 'a second rename');

-- Partitions

CREATE TABLE parted (v real[], old int, other int, part int) PARTITION BY LIST (part);
CREATE TABLE early PARTITION OF parted FOR VALUES IN (1);
CREATE INDEX ON parted USING hnswf (v, old, other) WITH (link_columns = old);
ALTER TABLE parted RENAME old TO new;
CREATE TABLE middle PARTITION OF parted FOR VALUES IN (2);
SELECT is(links('middle'), 1, 'a partition after the rename');
CREATE TABLE attached (part int, other int, new int, v real[]);
CREATE INDEX ON attached USING hnswf (v, new, other) WITH (link_columns = new);
ALTER TABLE parted ATTACH PARTITION attached FOR VALUES IN (3);
ALTER TABLE parted ALTER other TYPE bigint;
CREATE TABLE late PARTITION OF parted FOR VALUES IN (4);
TRUNCATE parted;
SELECT is(links(name::regclass), 1, 'partition ' || name) FROM unnest('{early, middle, attached, late}'::text[]) name;

-- A name that means nothing, as in a dump made just after a rename

CREATE TABLE lost (v real[], new int, other int);
SET check_function_bodies = off;
CREATE INDEX lost_index ON lost USING hnswf (v, new, other) WITH (link_columns = 'old, other');
RESET check_function_bodies;
CREATE TABLE lost_alike (LIKE lost INCLUDING ALL);
SELECT is(links('lost_alike'), 1, 'does not stop LIKE');
SELECT throws_ok('CREATE INDEX ON lost USING hnswf (v, new) WITH (link_columns = old)', '42703', NULL,
                 'but a new definition');
SELECT throws_ok('CREATE INDEX ON parted USING hnswf (v, new) WITH (link_columns = old)', '42703', NULL,
                 'also of a partitioned index');
REINDEX INDEX CONCURRENTLY lost_index;
ALTER TABLE lost ALTER other TYPE bigint;
TRUNCATE lost;
SELECT is(links('lost'), 1, 'nor any rebuild');

SELECT * FROM finish();
