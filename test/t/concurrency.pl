# Writers, readers and VACUUM at once.
use strict;
use warnings FATAL => 'all';

use Fixture;
use Test::More;

my $node = start_node('main');
my %mix = (insert => 6, update => 4, delete => 4, vacuum => 1, read => 2);

for my $rows (0, 2000)
{
	sql($node, "CALL create_items($rows)");
	start_load($node, 6, 80, %mix)
	  ->("readers agree with the table throughout, from $rows rows");
	index_ok($node, 'after the load');

	sql($node, 'VACUUM items');
	is( sql($node, "SELECT live_rows, dead_rows FROM hnswf_info('items_index')"),
		sql($node, 'SELECT count(*), 0 FROM items'),
		'VACUUM leaves one entry for each row');
	index_ok($node, 'after VACUUM');
	sql($node, 'DROP TABLE items');
}

done_testing();
