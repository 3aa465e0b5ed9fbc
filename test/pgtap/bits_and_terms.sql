-- Bit strings and sparse vectors: ties, limits, wrong lengths, and hints.
\set ON_ERROR_STOP on
SELECT NOT EXISTS (SELECT FROM pg_available_extensions WHERE name = 'vector') AS absent \gset
\if :absent
\echo 1..0 # SKIP pgvector is not installed
\quit
\endif

\ir ../lib/plans.sql
CREATE EXTENSION vector;
SELECT no_plan();

CREATE FUNCTION hint_of(columns text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  hint text;
BEGIN
  EXECUTE format('CREATE INDEX ON kinds USING hnswf (%s)', columns);
  RETURN NULL;
EXCEPTION WHEN undefined_object THEN
  GET STACKED DIAGNOSTICS hint = PG_EXCEPTION_HINT;
  RETURN hint;
END $$;
CREATE TABLE kinds (r real[], v vector(3), b bit(3), s sparsevec(3));
SELECT matches(hint_of('b'), '^Run CREATE EXTENSION hnswf_vector.*bit_hamming_ops', 'hint: no extension');
CREATE EXTENSION hnswf_vector VERSION '1.0';
SELECT matches(hint_of('s'), '^Run ALTER EXTENSION hnswf_vector UPDATE.*sparsevec_ip_ops', 'hint: an old one');
ALTER EXTENSION hnswf_vector UPDATE;
SELECT matches(hint_of(columns), '^Give the column the operator class ' || class, 'hint: ' || columns)
FROM (VALUES ('v filter_ops', 'vector_l2_ops'), ('r filter_ops', 'real_l2_ops'),
             ('b', 'bit_hamming_ops'), ('s', 'sparsevec_l2_ops')) AS cases (columns, class);
SELECT is(hint_of('v, b, s'), NULL, 'with no class named, they are filter columns');

SET enable_seqscan = off;
SET cpu_operator_cost = 0.1;

-- 4,000 different rows at one distance, behind five nearer ones.
CREATE TABLE tied (id int, b bit(100), s sparsevec(5000));
INSERT INTO tied
SELECT i, set_bit(CASE WHEN i > 5 THEN set_bit(0::bit(100), x, 1) ELSE 0::bit(100) END, y, 1),
       format('{%s:%s}/5000', CASE WHEN i > 5 THEN i ELSE 1 END, i)::sparsevec
FROM (SELECT row_number() OVER (ORDER BY x, y)::int, x, y
      FROM generate_series(0, 99) x, generate_series(x + 1, 99) y LIMIT 4005) AS pairs (i, x, y);
CREATE INDEX tied_b ON tied USING hnswf (b bit_hamming_ops) WITH (seed = 1, m = 8);
CREATE INDEX tied_j ON tied USING hnswf (b bit_jaccard_ops) WITH (seed = 1, m = 4);
CREATE INDEX tied_s ON tied USING hnswf (s sparsevec_ip_ops) WITH (seed = 1, m = 8);
ANALYZE tied;
CREATE FUNCTION check_ties(distance text) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
  query text := format('SELECT %s AS d FROM tied ORDER BY 1', distance);
  strategy text;
BEGIN
  FOREACH strategy IN ARRAY '{exact,auto}'::text[] LOOP
    PERFORM set_config('hnswf.strategy', strategy, true);
    RETURN NEXT is(answer(query || ' LIMIT 10'), true_answer(query || ' LIMIT 10'), strategy || ': ' || distance);
    RETURN NEXT cmp_ok(heap_fetches, '<', 30::bigint, 'few ties are read') FROM hnswf_last_scan();
    RETURN NEXT is(count(DISTINCT hit), 60::bigint, 'pages repeat no row')
    FROM generate_series(0, 45, 15) page,
         unnest(answer(format('SELECT id FROM tied ORDER BY %s LIMIT 15 OFFSET %s', distance, page))) hit;
  END LOOP;
  RETURN QUERY SELECT is_exact(query, 'all ties');
END $$;
SELECT check_ties('b <~> 0::bit(100)');
SELECT check_ties('b <%> 0::bit(100)');
SELECT check_ties($$s <#> '{1:1}/5000'$$);

-- Queries that are far shorter than the rows get the whole target.
CREATE FUNCTION text_like(seed int, terms int) RETURNS sparsevec LANGUAGE sql IMMUTABLE
RETURN (SELECT format('{%s}/3000', string_agg(format('%s:%s', term, 1 + abs(hashint8(seed * 4000 + term) % 99)), ','))::sparsevec
        FROM (SELECT DISTINCT 1 + floor(3000 * (hashint8(seed * 50 + i) / 2147483649::float8) ^ 2)::int
              FROM generate_series(1, terms) i) AS drawn (term));
CREATE TABLE texts AS SELECT text_like(i, 20) AS s FROM generate_series(1, 10000) i;
SET max_parallel_maintenance_workers = 0;
CREATE INDEX texts_s ON texts USING hnswf (s sparsevec_ip_ops) WITH (seed = 1);
ANALYZE texts;
SELECT cmp_ok(recall, '>=', 0.95::float8, 'recall of short queries')
FROM hnswf_recall('SELECT FROM texts ORDER BY s <#> $1 LIMIT 10', ARRAY(SELECT text_like(-i, 4) FROM generate_series(1, 200) i));
SELECT matches(shape('SELECT FROM texts ORDER BY s <#> text_like(-1, 4) LIMIT 10'), 'hnswf approximate', 'and their plan');

-- pgvector's recipe: search the sign bits, and rerank outside.
CREATE TABLE recipe AS SELECT id, v::vector(24) FROM items WHERE id <= 1500;
CREATE INDEX ON recipe USING hnswf ((binary_quantize(v)::bit(24)) bit_hamming_ops) WITH (seed = 1, m = 8);
ANALYZE recipe;
SELECT format($$SELECT id FROM (SELECT * FROM recipe ORDER BY binary_quantize(v)::bit(24) <~> binary_quantize(%1$L::vector) LIMIT 200) near
                ORDER BY v <=> %1$L LIMIT 1$$, v) AS recipe FROM recipe WHERE id = 77 \gset
SELECT matches(shape(:'recipe'), 'hnswf approximate', 'binary_quantize: plan');
SELECT is(answer(:'recipe'), ARRAY['{"id": 77}'::jsonb], 'binary_quantize: answer');

-- The limits.  These sparse vectors are far longer than a code, or a query's form.
CREATE FUNCTION longest_bits(seed int) RETURNS varbit LANGUAGE sql IMMUTABLE
RETURN (SELECT ('x' || string_agg(md5(seed || ' ' || i), ''))::varbit FROM generate_series(1, 500) i);
CREATE FUNCTION longest_sparse(seed int) RETURNS sparsevec LANGUAGE sql IMMUTABLE
RETURN (SELECT format('{%s}/1000000000', string_agg(format('%s:%s', i * 62500, 1 + abs(hashint8(seed * 20000 + i) % 99)), ','))::sparsevec
        FROM generate_series(1, 16000) i);
CREATE TABLE longest AS SELECT i AS id, longest_bits(i)::bit(64000) AS b, longest_sparse(i) AS s FROM generate_series(1, 6) i;
CREATE INDEX longest_b ON longest USING hnswf (b bit_jaccard_ops);
CREATE INDEX longest_s ON longest USING hnswf (s sparsevec_cosine_ops);
INSERT INTO longest SELECT i, longest_bits(i), longest_sparse(i) FROM generate_series(7, 12) i;
SELECT is_exact('SELECT id FROM longest ORDER BY b <%> longest_bits(0)', '64,000 bits');
SELECT is_exact('SELECT id FROM longest ORDER BY s <=> longest_sparse(0)', '16,000 terms');
SELECT lives_ok($$SELECT hnswf_verify('longest_b', true), hnswf_verify('longest_s', true)$$, 'both verify');
SELECT results_eq($$SELECT format_version, dimensions FROM unnest('{longest_b,longest_s}'::regclass[]) i, hnswf_info(i)$$,
                  'VALUES (2, 64000), (2, 1000000000)', 'and are described');

CREATE TABLE too_long (b bit(64001));
SELECT throws_ok('CREATE INDEX ON too_long USING hnswf (b bit_hamming_ops)', '54000', 'vector cannot have more than 64000 bits');

-- The first vector fixes the length; that of varbit's modifier is only a limit.
CREATE TABLE unsized (b varbit(70000), s sparsevec);
CREATE INDEX unsized_b ON unsized USING hnswf (b bit_hamming_ops) WITH (bits = 4);
CREATE INDEX unsized_s ON unsized USING hnswf (s sparsevec_l2_ops) WITH (seed = 1, m = 4);
SELECT throws_ok($$INSERT INTO unsized (b) VALUES ('')$$, '22000', 'vector must not be empty');
SELECT throws_ok($$INSERT INTO unsized (b) VALUES (0::bit(64001))$$, '54000', 'vector cannot have more than 64000 bits');
INSERT INTO unsized VALUES ('101', '{1:1}/70000');
SELECT throws_ok(statement, '22000', message) FROM (VALUES
  ($$INSERT INTO unsized (b) VALUES ('1010')$$, 'index "unsized_b" expects 3 dimensions, not 4'),
  ($$SELECT FROM unsized ORDER BY b <~> '10' LIMIT 1$$, 'index "unsized_b" expects 3 dimensions, not 2'),
  ($$INSERT INTO unsized (s) VALUES ('{1:1}/4464')$$, 'index "unsized_s" expects 70000 dimensions, not 4464'),
  ($$SELECT FROM unsized ORDER BY s <-> '{}/5' LIMIT 1$$, 'index "unsized_s" expects 70000 dimensions, not 5'))
  AS cases (statement, message);
DELETE FROM unsized;
VACUUM (INDEX_CLEANUP on) unsized;
SELECT lives_ok($$INSERT INTO unsized VALUES ('1010', '{1:1}/300')$$, 'an empty index takes another length');

-- Rows that outgrow the room which the first one gave the codes.
INSERT INTO unsized (s) SELECT (point_at(i, 150) || array_fill(0::real, '{150}'))::vector::sparsevec FROM generate_series(1, 1300) i;
SELECT is(reindex_reason, 'imprecise codes', 'codes that lack room are reported') FROM hnswf_info('unsized_s');
SELECT format('SELECT s <-> %L AS d FROM unsized ORDER BY 1 LIMIT 10', point_at(0, 300)::vector::sparsevec) AS cut \gset
SELECT is(answer(:'cut'), true_answer(:'cut'), 'and still lead to the nearest rows');
REINDEX INDEX unsized_s;
SELECT is(reindex_reason, NULL, 'a rebuild makes room') FROM hnswf_info('unsized_s');

SELECT * FROM finish();
