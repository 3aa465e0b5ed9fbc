# A session's settings survive, whenever the library comes to be loaded.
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

done_testing();
