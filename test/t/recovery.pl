# Recovery of indexes that skip WAL: under wal_level = minimal, and unlogged.
use strict;
use warnings FATAL => 'all';

use Fixture;
use Test::More;

my $node = start_node('main',
	settings => [ 'wal_level = minimal', 'max_wal_senders = 0' ]);

# A new relation is synced at commit if it is over the threshold, else logged.
for my $threshold (qw(0 1GB))
{
	sql($node, qq{
		SET wal_skip_threshold = '$threshold';
		CALL create_items(500, 'built');
		BEGIN;
		CALL create_items(0, 'filled');
		INSERT INTO filled SELECT * FROM new_items(1, 500);
		COMMIT;
		CALL create_items(100, 'truncated');
		BEGIN;
		TRUNCATE truncated;
		INSERT INTO truncated SELECT * FROM new_items(201, 700);
		COMMIT;
		INSERT INTO built SELECT * FROM new_items(501, 600);});
	crash($node);
	is( sql($node, 'SELECT (SELECT count(*) FROM built), (SELECT count(*) FROM filled),
			(SELECT count(*) FROM truncated)'),
		'600|500|500', 'the rows are recovered');
	index_ok($node, "$_, with wal_skip_threshold $threshold", $_)
	  for qw(built filled truncated);
	sql($node, 'DROP TABLE built, filled, truncated');
}

sql($node, "CALL create_items(500, persistence => 'UNLOGGED')");
$node->restart;
is(sql($node, 'SELECT count(*) FROM items'), 500, 'unlogged rows outlast a restart');
index_ok($node, 'unlogged, after a restart');

for my $round (1, 2)
{
	crash($node);
	is(sql($node, 'SELECT count(*) FROM items'), 0, "crash $round empties the table");
	index_ok($node, 'unlogged, emptied');
	sql($node, 'INSERT INTO items SELECT * FROM new_items(1, 500)');
	index_ok($node, 'unlogged, filled again');
}

sql($node, 'ALTER TABLE items SET LOGGED');
crash($node);
is(sql($node, 'SELECT count(*) FROM items'), 500, 'SET LOGGED keeps the rows');
index_ok($node, 'made logged');

done_testing();
