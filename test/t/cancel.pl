# Cancelled builds, changes and scans leave the session and the index whole.
use strict;
use warnings FATAL => 'all';

use Fixture;
use Test::More;

my $node = start_node('main');

# Cancels the session's statement once the condition holds of some backend.
sub cancel_ok
{
	my ($session, $condition, $name) = @_;

	$node->poll_query_until('postgres',
		"SELECT pg_cancel_backend(pid) FROM pg_stat_activity
		 WHERE backend_type = 'client backend' AND pid <> pg_backend_pid() AND $condition")
	  or die "$name never met $condition";
	my $outcome = $session->query('SELECT check_promises()');
	like($session->{stderr}, qr/canceling statement due to user request/, "$name is cancelled");
	is($outcome, 'ok', 'the session goes on');
	$session->quit;
	return;
}

sql($node, 'CALL create_items(0)');
my $insert = 'INSERT INTO items SELECT * FROM new_items(1001, 1500)';
for my $point (qw(insert-entry insert-searched insert-placed insert-backlink
	vacuum-marked vacuum-repaired))
{
	sql($node, "$insert; DELETE FROM items WHERE id % 2 = 0") if $point =~ /^vacuum/;
	my ($session, $holder) =
	  begin_paused($node, $point, $point =~ /^vacuum/ ? 'VACUUM items' : $insert);

	cancel_ok($session, "wait_event = 'advisory'", $point);
	$holder->quit;
	index_ok($node, "after $point");
}

# Each of these runs for far longer than it takes to cancel it.
sql($node, 'CREATE TABLE large AS SELECT * FROM new_items(1, 20000, 32)');
my $build = 'CREATE INDEX ON large USING hnswf (embedding) WITH (m = 64, ef_construction = 1000)';
my $linking = "pid IN (SELECT pid FROM pg_stat_progress_create_index WHERE phase ~ 'link')";
my $busy = "state = 'active' AND now() - query_start > '0.1 s'";
for (
	[ 'a build', "SET max_parallel_maintenance_workers = 0; $build", $linking ],
	[ 'a parallel build', "ALTER TABLE large SET (parallel_workers = 2); $build", $linking ],
	[   'a scan',
		'SET enable_seqscan = off;
		 SELECT count(*) FROM (SELECT generate_series(1, 1000000000) n) queries,
		 LATERAL (SELECT id FROM items ORDER BY embedding <-> vec(-n) LIMIT 10) found',
		$busy
	])
{
	my ($name, $statement, $condition) = @$_;
	my $session = $node->background_psql('postgres', on_error_stop => 0);

	$session->query_until(qr/begun/, "\\echo begun\n$statement;\n");
	cancel_ok($session, $condition, $name);
}
is(sql($node, "SELECT count(*) FROM pg_index WHERE indrelid = 'large'::regclass"),
	0, 'the builds left no index');

sql($node, 'VACUUM items');
index_ok($node, 'at the end');

done_testing();
