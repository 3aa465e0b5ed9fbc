-- The clauses that clients send are tested in the index, with values written
-- out and bound to a generic plan.
\ir ../lib/filter.sql
SELECT no_plan();

CREATE TABLE docs AS
SELECT id, point_of(id) AS embedding,
  nullif(pick(id, 1, 101), 100) AS tenant,
  'kind' || pick(id, 2, 100) AS kind,
  pick(id, 3, 100) = 0 AS starred,
  md5(pick(id, 4, 100)::text)::uuid AS collection,
  ARRAY['tag' || pick(id, 5, 200), 'tag' || pick(id, 6, 200)]::varchar[] AS tags,
  ARRAY[pick(id, 7, 100)] AS groups,
  jsonb_build_object('k', 'v' || pick(id, 8, 100), 'n', pick(id, 9, 100), 'flag', id % 100 = 0,
                     'list', jsonb_build_array('x' || pick(id, 10, 100), 'y'),
                     'deep', jsonb_build_object('7', jsonb_build_array(pick(id, 11, 100))),
                     'key' || pick(id, 12, 100), NULL) AS meta,
  json_build_object('k', 'v' || pick(id, 13, 100), 'n', pick(id, 14, 100),
                    'list', json_build_array('x' || pick(id, 15, 100), 'y')) AS notes,
  to_tsvector('simple', format('w%s w%s common', pick(id, 16, 200), pick(id, 17, 200))) AS words
FROM generate_series(1, 3000) id;
CREATE INDEX ON docs USING hnswf (embedding, tenant, kind, starred, collection, tags, groups, meta,
  ((meta ->> 'n')::integer), (notes::jsonb), ((notes ->> 'n')::float), words);
ANALYZE docs;

-- Each matches about 30 rows.  Signatures may pass some more.
CREATE TEMP TABLE shapes (condition text, slack int, arguments text[]);
INSERT INTO shapes VALUES
  ('tenant = $1', 0, '{7}'),
  ('tenant IN ($1, $2)', 0, '{7, 500}'),
  ('tenant = ANY($1)', 0, '{"{7, 500, NULL}"}'),
  ('tenant <> ALL($1)', 0, ARRAY[ARRAY(SELECT generate_series(1, 99))::text]),
  ('tenant NOT IN ($1, $2) AND tenant < 3', 0, '{0, 1}'),
  ('tenant BETWEEN $1 AND $2', 0, '{7, 7}'),
  ('tenant NOT BETWEEN $1 AND $2', 0, '{1, 99}'),
  ('tenant IS NULL', 0, '{}'),
  ('tenant IS NOT DISTINCT FROM $1', 0, '{NULL}'),
  ('tenant IS DISTINCT FROM $1 AND tenant < 2', 0, '{0}'),
  ('tenant IS DISTINCT FROM $1::text::int AND tenant < 2', 0, '{0}'),
  ('$1::int IS NULL OR tenant = $1', 0, '{7}'),
  ('starred', 0, '{}'),
  ('starred = $1', 0, '{true}'),
  ('starred IS NOT FALSE', 0, '{}'),
  ('NOT starred AND tenant = $1', 0, '{7}'),
  ('NOT (tenant <> $1 AND (kind <> $2 OR NOT starred))', 0, '{7, kind3}'),
  ('kind <> ALL($1)', 0, ARRAY[ARRAY(SELECT 'kind' || generate_series(1, 99))::text]),
  ('kind <> $1 AND kind IN ($1, $2)', 0, '{kind1, kind2}'),
  ('collection = $1', 0, ARRAY[md5('7')]),
  ('collection <> ALL($1)', 0, ARRAY[ARRAY(SELECT md5(generate_series(1, 99)::text))::text]),
  ('$1 = ANY(tags)', 30, '{tag5}'),
  ('$1::bigint = ANY(groups)', 30, '{5}'),
  ('tags && $1', 30, '{"{tag5, none}"}'),
  ('tags::text[] @> $1', 30, '{"{tag5}"}'),
  ('groups <@ $1', 30, '{"{5, 500}"}'),
  ('groups = $1', 30, '{"{5}"}'),
  ('meta @> $1', 90, ARRAY['{"k": "v4"}']),
  ('meta @> $1', 90, ARRAY['{"n": 4.0, "list": ["y"]}']),
  ($$(meta -> 'k') = $1$$, 90, ARRAY['"v4"']),
  ($$meta['k'] = $1$$, 90, ARRAY['"v4"']),
  ('meta ->> $1::text = $2', 90, '{n, 4}'),
  ($$meta ->> 'flag' = $1$$, 90, '{true}'),
  ($$meta ->> 'k' IN ($1, $2)$$, 90, '{v4, none}'),
  ($$meta -> 'list' ->> 0 = $1$$, 90, '{x4}'),
  ('meta #> $1 = $2', 90, '{"{deep, 7, 0}", 4}'),
  ('meta #>> $1 = ANY($2)', 90, '{"{list, 0}", "{x4}"}'),
  ($$(meta ->> 'n')::integer > $1$$, 0, '{98}'),
  ('meta ? $1', 90, '{key4}'),
  ('meta -> $1::text IS NOT NULL', 90, '{key4}'),
  ('jsonb_exists(meta, $1)', 90, '{key4}'),
  ('meta ?| $1', 90, '{"{key4, none}"}'),
  ('meta ?& $1', 90, '{"{key4, k}"}'),
  ('jsonb_path_match(meta, $1, $2)', 90, ARRAY['$.k == $value', '{"value": "v4"}']),
  ('jsonb_path_exists(meta, $1)', 90, ARRAY['$.deep."7"[*] ? (@ == 4)']),
  ('meta @? $1', 90, ARRAY['$ ? (@.k == "v4")']),
  ('meta @@ $1', 90, ARRAY['$.flag']),
  ($$notes ->> 'k' = $1$$, 90, '{v4}'),
  ($$(notes ->> 'n')::float > $1$$, 0, '{98}'),
  ($$notes::jsonb -> 'list' @> $1$$, 90, ARRAY['["x4"]']),
  ($$notes::jsonb -> 'list' ?| $1$$, 90, '{"{x4, z}"}'),
  ($$notes::jsonb -> 'list' ?& $1$$, 90, '{"{x4, y}"}'),
  ('notes::jsonb @@ $1::jsonpath', 90, ARRAY['$.k == "v4" && ($.n < 90 || $.n > 95)']),
  ($$CASE WHEN $1::text IS NULL THEN meta ->> 'k' IS NULL ELSE meta ->> 'k' = $1 END$$, 90, '{v4}'),
  ($$CASE WHEN jsonb_typeof(meta -> 'n') = 'number' THEN (meta ->> 'n')::integer > $1 END$$, 0, '{98}'),
  ('CASE WHEN tenant > $1 THEN starred WHEN tenant = $2 THEN true ELSE false END', 0, '{50, 7}'),
  ($$EXISTS (SELECT FROM jsonb_array_elements_text(meta -> 'list') e WHERE e = $1)$$, 90, '{x4}'),
  ($$CASE WHEN jsonb_typeof(meta -> 'list') = 'array'
          THEN EXISTS (SELECT 1 FROM jsonb_array_elements_text(meta -> 'list') e WHERE e = ANY($1::text[]))
          ELSE meta ->> 'list' = ANY($1::text[]) END$$, 90, '{"{x4, none}"}'),
  ('words @@ $1', 30, '{w4 & common & !w5}'),
  ($$plainto_tsquery('simple', $1) @@ words$$, 30, '{w4}');

CREATE FUNCTION written_out(condition text, arguments text[]) RETURNS text LANGUAGE sql
RETURN format(regexp_replace(condition, '\$(\d)', '%\1$L', 'g'), VARIADIC arguments);

SELECT filters('docs', written_out(condition, arguments), slack) FROM shapes;
SELECT filters('docs', condition, slack,
               (SELECT string_agg(quote_nullable(a), ', ') FROM unnest(arguments) a))
FROM shapes WHERE arguments <> '{}';
SELECT is_empty($$SELECT condition FROM shapes
                  WHERE cardinality(by_table('docs', written_out(condition, arguments))) NOT BETWEEN 10 AND 70$$,
                'every shape is selective, and has matches');

-- Negations that a signature cannot test.
SELECT filters('docs', condition, NULL)
FROM unnest(ARRAY[$$groups <> '{5}'$$, $$NOT groups && '{5}'$$, '5 <> ANY(groups)', $$meta <> '{}'$$,
                  $$meta ->> 'k' <> 'v4'$$, $$meta -> 'key4' IS NULL$$]) condition;

-- A value in a branch that no row takes raises no error.
SELECT filters('docs', condition, 0, '0')
FROM unnest(ARRAY['CASE WHEN $1::int <> 0 THEN tenant = 100 / $1 ELSE tenant = 7 END',
                  'CASE WHEN nullif($1::int, 0) > 0 THEN tenant = 100 / $1 ELSE tenant = 7 END',
                  'CASE WHEN tenant = 500 THEN tenant = 100 / $1 ELSE starred END',
                  'CASE WHEN tenant = 500 THEN tenant = (SELECT 100 / $1) ELSE starred END']) condition;
SELECT filters('docs', $$EXISTS (SELECT FROM jsonb_array_elements_text(meta -> 'absent') e
                                 WHERE e = (100 / $1)::text)$$, NULL, '0');

-- Subqueries over elements that are true of other rows too, or whose value is their own.
SELECT filters('docs', format('EXISTS (SELECT %s FROM jsonb_array_elements_text(meta -> ''list'') %s)',
                              output, rest), NULL)
FROM (VALUES ('count(*)', $$e WHERE e = 'x4'$$),
             ('1', $$e WHERE e = 'x4' GROUP BY ()$$),
             ('1', $$e WHERE e = 'x4' HAVING true$$),
             ('1', $$e WHERE e = 'x4' UNION SELECT 1$$),
             ('1', $$e WHERE e <> 'x4'$$),
             ('1', $$e WHERE e = 'x4' OR starred$$),
             ('1', $$e WHERE e = lower(e)$$),
             ('1', $$e WHERE e = 'x' || tenant$$),
             ('1', $$e WHERE e = (SELECT 'x4')$$),
             ('1', $$e, unnest('{x4}'::text[]) u WHERE u = 'x4'$$),
             ('1', $$WITH ORDINALITY e (e, n) WHERE n = 1$$)) AS subqueries (output, rest);

-- ALL over nothing is true even of a path that cannot be followed.
SELECT filters('docs', $$meta #>> '{absent, 0, 0, 0, 0}' = ALL('{}')$$);
SELECT filters('docs', $$meta -> 'absent' ->> $1::text = ALL('{}')$$, 0, 'NULL');

-- Long, wide and deep clauses.
SELECT filters('docs', format('tenant = ANY(%L)', ARRAY(SELECT 97 * i FROM generate_series(0, 99999) i)));
SELECT filters('docs', format('kind = ANY(%L)', ARRAY(SELECT 'kind' || 97 * i FROM generate_series(0, 99999) i)), 90);
SELECT filters('docs', format('kind <> ALL(%L)', ARRAY(SELECT 'kind' || i FROM generate_series(1, 100000) i)));
SELECT filters('docs', string_agg(format('(tenant = %s AND kind = ''kind%s'')', i % 100, i / 3), ' OR '))
FROM generate_series(1, 250) i;
SELECT filters('docs', string_agg(format('tenant = %s %s (', i % 100, CASE i % 2 WHEN 0 THEN 'OR NOT starred AND' ELSE 'OR kind <> ''x'' AND' END), '')
                       || 'starred' || repeat(')', 150), NULL)
FROM generate_series(1, 150) i;
SELECT filters('docs', format('meta @@ %L', string_agg(format('$.n == %s', i * 50), ' || ')), NULL)
FROM generate_series(1, 200) i;
SELECT filters('docs', format('words @@ %L', string_agg('w' || i * 50, ' | ')), NULL)
FROM generate_series(1, 200) i;

-- A rescan takes new values.
SET enable_seqscan = off;
SET enable_sort = off;
SET hnswf.target_recall = 1;
SELECT is(ARRAY(SELECT id FROM docs WHERE tenant = n OR 'tag' || n = ANY(tags) AND n > 1
                ORDER BY embedding <-> point_of(0) LIMIT 5),
          by_table('docs', format('tenant = %s OR ''tag%1$s'' = ANY(tags) AND %1$s > 1', n), k => 5),
          'rescan')
FROM generate_series(1, 3) n;
SELECT is(ARRAY(SELECT id FROM docs
                WHERE EXISTS (SELECT FROM jsonb_array_elements_text(meta -> 'list') e WHERE e = 'x' || n)
                ORDER BY embedding <-> point_of(0) LIMIT 5),
          by_table('docs', format('meta -> ''list'' ? ''x%s''', n), k => 5),
          'rescan for an element')
FROM generate_series(1, 3) n;
RESET ALL;

-- What the manual says to index, for a range or a negation on a field.
CREATE TABLE fields AS SELECT id, embedding, meta FROM docs;
CREATE INDEX expressions ON fields USING hnswf (embedding, ((meta ->> 'n')::numeric), (meta ->> 'k'), (meta @> '{"flag": false}'));
SELECT filters('fields', condition)
FROM unnest(ARRAY['(meta ->> ''n'')::numeric >= 98', 'meta ->> ''k'' NOT IN (''v1'', ''v2'')',
                  'NOT meta @> ''{"flag": false}''']) condition;

-- Ranges in a jsonpath use the cast, whatever else the field holds.
INSERT INTO fields
SELECT -id, point_of(-id::int), meta::jsonb
FROM unnest(ARRAY['{"n": "99"}', '{"n": null}', '[{"n": 99}]', '[{"n": [0, 99]}]', '{"n": 98.5}', '{"n": -1}',
                  '{"n": 50, "deep": {"n": 99}}', '99', NULL]) WITH ORDINALITY AS v (meta, id);
CREATE INDEX ON fields USING hnswf (embedding, meta, ((meta ->> 'n')::numeric));
DROP INDEX expressions;
SELECT filters('fields', format('meta @@ %L', path), 9)
FROM unnest(ARRAY['$.n > 98', '$.n >= 98.5', '$.n < -0.5', 'strict $.n <= 0', '$.n > 7 && $.n < 9 && $.k != "v4"',
                  '$.n < 1 || $.n > 98']) path;
SELECT filters('fields', $$jsonb_path_match(meta, '$.n > $value', '{"value": 98}')$$, 9);
SELECT filters('fields', format('jsonb_path_match(meta, %L)', path), NULL)
FROM unnest(ARRAY['$.n > "98"', '98 < $.n', '$.deep.n > 98', '$.n.abs() > 0', '$.n + 1 > 98', '$.n > 98 || $.k == "v4"',
                  '!($.n > 98)', '($.n > 98).type() == "boolean"', '$.n != 4', '$.n <= null']) path;
SELECT filters('fields', $$meta @@ '$.n > 98' OR (meta ->> 'n')::numeric < 1$$, 9);
SELECT filters('fields', $$meta -> 'deep' @@ '$.n > 98'$$, NULL);
SELECT filters('fields', $$meta @? '$.n > 98'$$, NULL);
SELECT filters('fields', 'jsonb_path_match(meta, $1, $2)', NULL, $$'$.n > $value', '{"value": 98}'$$);

-- Prefixes.  The keys know nothing of the ten strings of over 16 bytes.
CREATE TABLE files AS
SELECT id, point_of(id) AS embedding, path, path::varchar COLLATE "C" AS sorted, path::char(20) AS padded
FROM generate_series(1, 2000) id, LATERAL (SELECT CASE
  WHEN id <= 10 THEN '/dir7/a path of over sixteen bytes'
  WHEN id <= 20 THEN (ARRAY['', 'a%b', 'a_b', 'a\b', 'axb', '/dir', 'é', 'éa', '0123456789abcdef'])[id - 10]
  ELSE format('/dir%s/sub%s/x', pick(id, 1, 50), pick(id, 2, 5)) END) AS p (path);
CREATE INDEX ON files USING hnswf (embedding, path, sorted, padded);
ANALYZE files;
SELECT filters('files', format(condition, col, quote_literal(value)), 11) || E'\n' ||
       filters('files', format(condition, col, '$1'), 11, quote_literal(value))
FROM unnest('{path, sorted}'::text[]) col,
     unnest(ARRAY['%s LIKE %s || ''%%''', 'starts_with(%s, %s)', '%s ^@ %s']) condition,
     unnest(ARRAY['/dir7/', '/dir17/sub3', '', 'a\%', 'a\_', 'a\\', 'é', '0123456789abcdef',
                  '/dir7/a path of over', 'none']) value;
SELECT filters('files', $$path LIKE ANY ('{/dir7/%, /dir8/%}')$$, 11);
SELECT filters('files', condition, NULL)
FROM unnest(ARRAY['path LIKE ''/dir_/%''', 'path LIKE ''%x''', 'path LIKE ''a_b''', 'path NOT LIKE ''/dir7%''',
                  'path ILIKE ''/DIR7%''', '''axb'' LIKE path', 'starts_with(''/dir7/'', path)',
                  'padded LIKE ''axb %''', 'path LIKE ALL (''{/dir%, /dir7%}'')']) condition;

-- Where json and jsonb differ.
CREATE TABLE odd AS
SELECT id::int, point_of(id::int) AS embedding, notes::json
FROM unnest(ARRAY['{"k": 1e2}', '{"k": 100}', '{"k": "1e2"}', '{"k": -0.0}', '{"k": "a", "k": "b"}',
                  '{"k": {"a":1}}', '{"k": [ 1 ]}', '{"k": "\u0062"}', '{"k": {"a": 1}, "k": {"b": 2}}',
                  '{"k": null}', '["k", "l"]', '"k"', NULL]) WITH ORDINALITY AS v (notes, id);
CREATE INDEX ON odd USING hnswf (embedding, (notes::jsonb));
SELECT filters('odd', format('notes ->> ''k'' = %L', value), NULL)
FROM unnest(ARRAY['1e2', '100', '-0.0', 'a', 'b', '{"a":1}', '[ 1 ]', 'null', '1e999999999999']) value;
SELECT filters('odd', $$notes #>> '{k, a}' = '1'$$, NULL);
SELECT filters('odd', $$notes -> 'k' ->> 'a' = '1'$$);
SELECT filters('odd', $$notes::jsonb -> 0 <@ '"k"'$$, NULL);
SELECT filters('odd', 'notes IS NULL');

SELECT * FROM finish();
