# Reading without pins: under constant eviction, and when it yields garbage.
use strict;
use warnings FATAL => 'all';

use Fixture;
use Test::More;

my $node = start_node('main', settings => ['shared_buffers = 512kB']);

sql($node, 'CALL create_items(3000, dimensions => 128, options => $$m = 8, bits = 8$$)');
cmp_ok(sql($node, "SELECT pg_relation_size('items_index')"),
	'>', 512 * 1024, 'the index is larger than shared_buffers');
start_load($node, 4, 15, insert => 2, update => 2, delete => 2, vacuum => 1, read => 3)
  ->('readers agree with the table while pages are evicted under them');
index_ok($node, 'with tiny shared_buffers');

$node->append_conf('postgresql.conf', 'shared_buffers = 16MB');
$node->restart;
sql($node, 'DROP TABLE items; CALL create_items(3000, dimensions => 32, options => $$bits = 8$$)');

# The first pass makes the pages hot, which the unpinned read requires.
my $answers = "SELECT md5(array_agg(scan_index('items', 'true', vec(-n, 32), 10, 'gate'))::text)
	FROM generate_series(1, 20) n;";
my $clean = (split /\n/, sql($node, $answers x 2))[-1];

for my $fraction (0.02, 0.5, 1)
{
	my (undef, $spoiled, $verdict) = split /\n/, sql($node,
		"$answers SET hnswf.test_garbage = $fraction; $answers SELECT check_promises();");

	isnt($spoiled, $clean, "garbage in $fraction of reads misleads the search");
	is($verdict, 'ok', 'but the answers are matching, complete and sorted');
}

sql($node, q{
	LOAD 'hnswf';
	SET hnswf.test_garbage = 0.02;
	INSERT INTO items SELECT * FROM new_items(3001, 3500, 32);
	DELETE FROM items WHERE id % 5 = 0;
	VACUUM items;});
index_ok($node, 'after changes that were steered by garbage');

done_testing();
