-- Types whose hash changes while an index holds their keys.
\ir ../lib/filter.sql

CREATE FUNCTION verifies(index regclass) RETURNS text LANGUAGE sql
RETURN lives_ok(format('SELECT hnswf_verify(%L, true)', index), index || ' verifies');

-- Whatever wraps a composite changes its hash with ALTER TYPE.
CREATE TYPE version AS (major int, minor int);
CREATE DOMAIN checked_version AS version;
CREATE TYPE versions AS RANGE (subtype = version, multirange_type_name = version_sets);
CREATE TYPE checked_versions AS RANGE (subtype = checked_version);
CREATE TYPE version_lists AS RANGE (subtype = version[]);
CREATE TYPE version_spans AS RANGE (subtype = versions);

CREATE TABLE wrapped AS
SELECT id, point_of(id) AS embedding, span, version_sets(span) AS spans, ARRAY[span] AS list,
       checked_versions(v, NULL) AS checked, version_lists(ARRAY[v], NULL) AS of_arrays,
       version_spans(span, NULL) AS nested, int4range(id % 10, NULL) AS plain
FROM generate_series(1, 300) id, LATERAL (SELECT (id % 10, 0)::version AS v) v, versions(v, NULL) span;
CREATE INDEX wrapped_index ON wrapped USING hnswf (embedding, span, spans, list, checked, of_arrays, nested, plain);
ALTER TYPE version ADD ATTRIBUTE patch int;
\connect
SET client_min_messages = warning;
SELECT no_plan();
SELECT filters('wrapped', format('%s = (SELECT %1$s FROM wrapped WHERE id = 1)', name), NULL)
FROM unnest('{span, spans, list, checked, of_arrays, nested}'::text[]) name;
SELECT filters('wrapped', 'plain = ''[1,)''');
SELECT verifies('wrapped_index');

-- A type of our own, at first with no hash function.
CREATE TYPE code;
CREATE FUNCTION code_in(cstring) RETURNS code LANGUAGE internal IMMUTABLE STRICT AS 'int4in';
CREATE FUNCTION code_out(code) RETURNS cstring LANGUAGE internal IMMUTABLE STRICT AS 'int4out';
CREATE TYPE code (INPUT = code_in, OUTPUT = code_out, LIKE = int4);
CREATE FUNCTION code_eq(code, code) RETURNS bool LANGUAGE internal IMMUTABLE STRICT AS 'int4eq';
CREATE OPERATOR = (LEFTARG = code, RIGHTARG = code, FUNCTION = code_eq, COMMUTATOR = =, RESTRICT = eqsel);
CREATE FUNCTION one_hash(code) RETURNS int LANGUAGE internal IMMUTABLE STRICT AS 'hashint4';
CREATE FUNCTION other_hash(code) RETURNS int LANGUAGE internal IMMUTABLE STRICT AS 'int4um';

CREATE PROCEDURE hash_codes_by(function text) LANGUAGE plpgsql AS $$
BEGIN
  DROP OPERATOR FAMILY IF EXISTS code_ops USING hash;
  IF function IS NOT NULL THEN
    EXECUTE format('CREATE OPERATOR CLASS code_ops DEFAULT FOR TYPE code USING hash
                    AS OPERATOR 1 =, FUNCTION 1 %I(code)', function);
  END IF;
END $$;

CREATE TABLE coded (id serial, embedding real[], code code, codes code[], big bigint, tenant int);
CREATE PROCEDURE add_rows() LANGUAGE sql AS $$
  INSERT INTO coded
  SELECT id, point_of(id), code, ARRAY[code], id, id % 7
  FROM (SELECT nextval('coded_id_seq')::int AS id FROM generate_series(1, 200)) ids, CAST((id % 10)::text AS code) code
$$;
CREATE INDEX coded_index ON coded USING hnswf (embedding, code, codes, big, tenant);

-- A NULL slack says that the index has no usable keys for the type.
CREATE FUNCTION finds_codes(slack int) RETURNS SETOF text LANGUAGE sql AS $$
  SELECT filters('coded', 'code = ''3''', slack)
  UNION ALL SELECT filters('coded', '''3'' = ANY (codes)', slack)
  UNION ALL SELECT filters('coded', 'tenant = 3 AND code IS NOT NULL')
  UNION ALL SELECT is(plan LIKE '%Tested in Index%', slack IS NOT NULL, 'EXPLAIN says where')
            FROM by_index('coded', 'code = ''3''')
  UNION ALL SELECT verifies('coded_index')
$$;

CALL add_rows();
CALL hash_codes_by('one_hash');
CALL add_rows();
SELECT finds_codes(NULL);

REINDEX INDEX coded_index;
SELECT finds_codes(0);

-- With no row added meanwhile, the keys are good again when their function is back.
CALL hash_codes_by('other_hash');
SELECT finds_codes(NULL);
CALL hash_codes_by(NULL);
SELECT finds_codes(NULL);
CALL hash_codes_by('one_hash');
SELECT finds_codes(0);

CALL hash_codes_by('other_hash');
CALL add_rows();
CALL hash_codes_by('one_hash');
SELECT finds_codes(NULL);

-- These two have no source text to tell them apart by.
CREATE FUNCTION parsed_hash(code) RETURNS int LANGUAGE sql IMMUTABLE RETURN one_hash($1);
CREATE FUNCTION other_parsed_hash(code) RETURNS int LANGUAGE sql IMMUTABLE RETURN other_hash($1);
CALL hash_codes_by('parsed_hash');
REINDEX INDEX coded_index;
SELECT finds_codes(0);
CALL hash_codes_by('other_parsed_hash');
SELECT finds_codes(NULL);

SELECT * FROM finish();
