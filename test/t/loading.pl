# Settings and statements behave the same, whenever the library comes to be loaded.
use strict;
use warnings FATAL => 'all';

use Fixture;
use Test::More;

my $node = start_node('main');

sql($node, q{
	CALL create_items(500);
	CREATE TABLE queries AS SELECT vec(-n) AS query FROM generate_series(1, 20) n;
	CREATE FUNCTION recall_after_search(query real[]) RETURNS text LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
	BEGIN
	  PERFORM FROM items ORDER BY embedding <-> query LIMIT 1;
	  RETURN current_setting('hnswf.target_recall');
	END $$;});

for my $workers (0, 2)
{
	my $query = 'SELECT recall_after_search(query) FROM queries';
	my (undef, $output, $messages) = $node->psql('postgres', qq{
		SET hnswf.target_recall = 0.5;
		SET parallel_setup_cost = 0;
		SET parallel_tuple_cost = 0;
		SET min_parallel_table_scan_size = 0;
		SET max_parallel_workers = $workers;
		SET parallel_leader_participation = off;
		$query;
		EXPLAIN (COSTS off) $query;});

	like($messages . $output, qr/\A(0\.5\n){20}Gather/, "loaded in parallel mode, with $workers workers");
}

sql($node, q{
	CREATE TABLE ranked AS SELECT id, vec(id, 24) AS embedding FROM generate_series(1, 2000) id;
	CREATE INDEX ON ranked USING hnswf (embedding) WITH (m = 4);
	CREATE TABLE copied AS SELECT id FROM ranked;
	CREATE FUNCTION ranked_ids() RETURNS SETOF int LANGUAGE plpgsql AS
	  'BEGIN RETURN QUERY SELECT id FROM ranked ORDER BY embedding <-> vec(-1, 24); END';});

my $search_badly = q{
	SET hnswf.approximate_cursors = on;
	SET hnswf.strategy = gate;
	SET hnswf.ef_search = 1;
	SET enable_sort = off;};
my $ranking = 'SELECT id FROM ranked ORDER BY embedding <-> vec(-1, 24)';

is( sql($node, qq{$search_badly
		DELETE FROM copied WHERE id NOT IN (SELECT ranked_ids());
		SELECT count(*) FROM copied;}),
	2000, 'a DELETE that loads the library sees every row');
for my $first ($ranking, "BEGIN; DECLARE ranking CURSOR FOR $ranking; FETCH ALL ranking")
{
	like(sql($node, "$search_badly $first; SELECT approximate FROM hnswf_last_scan()"),
		qr/\nt\z/, 'a query or cursor that loads it approximates');
}

sql($node, q{
	SET client_min_messages = error;
	SET check_function_bodies = off;
	CREATE TABLE restored (embedding real[], tenant int);
	CREATE INDEX ON restored USING hnswf (embedding, tenant) WITH (link_columns = gone);});

for ([ 'REINDEX TABLE CONCURRENTLY restored', 'WARNING' ],
	[ 'CREATE TABLE alike (LIKE restored INCLUDING ALL)', 'WARNING' ],
	[ 'CREATE INDEX CONCURRENTLY ON restored USING hnswf (embedding) WITH (link_columns = gone)', 'ERROR' ])
{
	my ($statement, $level) = @$_;
	my (undef, undef, $messages) = $node->psql('postgres', $statement);

	like($messages, qr/$level:  linked column "gone"/, "as the first statement: $statement");
}

done_testing();
