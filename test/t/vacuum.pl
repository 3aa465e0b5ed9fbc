# What VACUUM reads and keeps in buffers, and the space that it frees.
use strict;
use warnings FATAL => 'all';

use Fixture;
use Test::More;

# A ring has at most an eighth of the buffers, and the whole index fits in them.
my $node = start_node('main', settings => ['shared_buffers = 5MB']);

sql($node, q{CALL create_items(30000, dimensions => 3, options => 'm = 4, ef_construction = 8')});
my $cells = sql($node, "SELECT cells FROM hnswf_info('items_index')");

# How many of the index's pages the statement asks for, and how many it reads.
# The restart empties the buffers, and leaves no session with counts to report.
sub pages
{
	my ($statement, $before) = @_;
	my $count = "SELECT pg_stat_force_next_flush();
		SELECT idx_blks_hit + idx_blks_read, idx_blks_read FROM pg_statio_user_indexes;";

	$node->restart;
	my @counts = sql($node, ($before // '') . "; $count $statement; $count") =~ /^(\d+)\|(\d+)$/mg;

	return ($counts[2] - $counts[0], $counts[3] - $counts[1]);
}

for my $statement ('VACUUM items', 'ANALYZE items')
{
	cmp_ok((pages($statement))[0], '<', $cells / 4, "with nothing dead, $statement reads no cell");
}

sql($node, 'DELETE FROM items WHERE id = 5');
cmp_ok((pages('SET enable_seqscan = off; SELECT FROM items WHERE tenant = 77', 'VACUUM items'))[1],
	'>', $cells / 2, 'a VACUUM leaves few of the cells that it passed in buffers');
is(sql($node, "SELECT live_rows, dead_rows FROM hnswf_info('items_index')"), '29999|0', 'and removes the row');
cmp_ok((pages('VACUUM items'))[0], '<', $cells / 4, 'so the next has nothing to do');

# Rows that arrive along lines are the hardest to place.
my $fill = 'INSERT INTO items SELECT n, ARRAY[n % 317, n % 641, n % 883], n % 10 FROM generate_series(1, 4000) n';
sql($node, "TRUNCATE items; $fill; REINDEX TABLE items");
my $size = sql($node, "SELECT pg_relation_size('items_index')");
sql($node, "DELETE FROM items WHERE id % 2 = 0; VACUUM items; DELETE FROM items; VACUUM items; $fill");
is(sql($node, "SELECT pg_relation_size('items_index')"), $size, 'an emptied table is reloaded into its old space');
is(sql($node, 'SELECT check_promises()'), 'ok', 'with right answers');

# A build leaves no free slot in so small an index.
sql($node, q{DROP TABLE items; CALL create_items(100, dimensions => 3, options => 'm = 4, ef_construction = 8');
	DELETE FROM items; VACUUM items; INSERT INTO items SELECT * FROM new_items(1, 6000, 3);});
cmp_ok(sql($node, "SELECT free_slots FROM hnswf_info('items_index')"),
	'>', 1000, 'rows beyond the old space have a choice of cells again');

done_testing();
