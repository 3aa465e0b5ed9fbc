# A postgres_fdw coordinator over two shards.
use strict;
use warnings FATAL => 'all';

use Fixture;
use Test::More;

my $coordinator = start_node('coordinator', settings => ['jit = off']);
my @shards = map {
	start_node("shard$_", settings => [ 'hnswf.approximate_cursors = on' ])
} 0, 1;

sql($coordinator, q{
	CREATE EXTENSION postgres_fdw;
	CREATE TABLE whole AS SELECT * FROM new_items(1, 16000);
	CREATE TABLE items (LIKE whole) PARTITION BY RANGE (id);});

for my $n (0, 1)
{
	my ($host, $port) = ($shards[$n]->host, $shards[$n]->port);
	my ($first, $last) = ($n * 8000 + 1, $n * 8000 + 8000);

	sql($shards[$n], qq{
		CREATE TABLE items AS SELECT * FROM new_items($first, $last);
		CREATE INDEX items_index ON items USING hnswf (embedding, tenant, tags);
		ANALYZE items;});
	sql($coordinator, qq{
		CREATE SERVER shard$n FOREIGN DATA WRAPPER postgres_fdw OPTIONS
		  (host '$host', port '$port', dbname 'postgres', extensions 'hnswf', fetch_size '10');
		CREATE USER MAPPING FOR CURRENT_USER SERVER shard$n;
		CREATE FOREIGN TABLE items$n PARTITION OF items FOR VALUES FROM ($first) TO ($last + 1)
		  SERVER shard$n OPTIONS (table_name 'items');
		ANALYZE items$n;});
}

my $query = 'SELECT id FROM items WHERE tenant < 5 ORDER BY embedding <-> vec(-1) LIMIT 10';
my $plan = sql($coordinator, "EXPLAIN (VERBOSE, COSTS off) $query");
like($plan, qr/Merge Append/, 'the shards are merged');
is(scalar(() = $plan =~ /Remote SQL: .*WHERE .*tenant < 5.* ORDER BY .*<->/g),
	2, 'the filter and the order are shipped to both');

# An id stands in for the TID, which is not unique across shards.
my $recall = sql($coordinator, q{
	SELECT avg(check_answer(
	  ARRAY(SELECT (format('(%s,1)', id), distance)::hit FROM (
	          SELECT id, embedding <-> query AS distance FROM items WHERE tenant < n % 10 + 1
	          ORDER BY 2 LIMIT 10) nearest),
	  ARRAY(SELECT (format('(%s,1)', id), embedding <-> query)::hit FROM whole
	        WHERE tenant < n % 10 + 1 ORDER BY embedding <-> query LIMIT 1000),
	  10, 'merged'))
	FROM generate_series(1, 50) n, vec(-n) query});
cmp_ok($recall, '>=', 0.95, 'merged answers are full, sorted and at the target recall');

for my $shard (@shards)
{
	ok( $shard->poll_query_until('postgres',
			"SELECT idx_scan >= 50 AND idx_tup_read < 50 * 100
			 FROM pg_stat_user_indexes WHERE indexrelname = 'items_index'"),
		$shard->name . ' read a few rows from its index for each query');
	sql($shard, 'ALTER SYSTEM SET hnswf.approximate_cursors = off');
	$shard->restart;
	index_ok($shard, $shard->name . ' is whole');
}

$shards[1]->stop;
my (undef, $rows, $error) = $coordinator->psql('postgres', $query);
is($rows, '', 'a stopped shard gives no short answer');
like($error, qr/could not connect to server "shard1"/, 'but an error');

done_testing();
