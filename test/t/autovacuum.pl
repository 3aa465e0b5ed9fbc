# Writers and readers, with nothing but autovacuum to clean up and calibrate.
use strict;
use warnings FATAL => 'all';

use Fixture;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = start_node('main', settings => [
	'autovacuum = on', 'autovacuum_naptime = 1s', 'autovacuum_vacuum_cost_delay = 0',
	'autovacuum_vacuum_threshold = 0', 'autovacuum_vacuum_scale_factor = 0' ]);

sql($node, q{
	CALL create_items(0, options => 'm = 8, link_columns = tenant');
	INSERT INTO items SELECT * FROM new_items(1, 2500);
	ALTER TABLE items SET (autovacuum_enabled = on, log_autovacuum_min_duration = 0);});

# The passes over the index that autovacuum completes during one round of load.
sub passes_during_load
{
	my ($round) = @_;
	my $offset = -s $node->logfile;

	start_load($node, 4, 60, seed => $round, insert => 6, update => 4, delete => 4, read => 2)
	  ->("readers agree with the table in round $round");
	return scalar(() = slurp_file($node->logfile, $offset) =~
		  /automatic vacuum of table "postgres.public.items": index scans: [1-9]/g);
}

# However fast the machine, the load lasts until it has met autovacuum.
my ($round, $passes) = (0, 0);
$passes += passes_during_load(++$round) while $passes < 3 && $round < 100;
cmp_ok($passes, '>=', 3, 'autovacuum removes rows from the index during the load');
index_ok($node, 'after the load');

# A pass beside an old snapshot leaves dead rows, and the next one takes them.
ok( $node->poll_query_until('postgres',
		"SELECT live_rows = (SELECT count(*) FROM items) AND dead_rows = 0 AND calibrated
		 FROM hnswf_info('items_index')"),
	'autovacuum leaves one entry for each row, and a calibration');
is(sql($node, "SELECT vacuum_count + analyze_count FROM pg_stat_user_tables WHERE relname = 'items'"),
	0, 'with no help');
index_ok($node, 'after autovacuum');
unlike(slurp_file($node->logfile), qr/(?:ERROR|WARNING):  (?!canceling autovacuum task)/,
	'no process complained');

done_testing();
