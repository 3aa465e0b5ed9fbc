# Parallel builds, and builds beside writers.
use strict;
use warnings FATAL => 'all';

use Fixture;
use Test::More;

my $node = start_node('main');

sql($node, 'CALL create_items(6000)');
for my $memory (qw(1MB 128MB))
{
	my (undef, undef, $messages) = $node->psql('postgres', qq{
		ALTER TABLE items SET (parallel_workers = 2);
		SET maintenance_work_mem = '$memory';
		SET client_min_messages = debug1;
		REINDEX INDEX items_index}, on_error_die => 1);

	like($messages, qr/build: [12] parallel workers?/, "workers take part, in $memory");
	crash($node);
	index_ok($node, 'a parallel build is recovered');
}

sql($node, 'SET max_parallel_workers = 0; REINDEX INDEX items_index');
index_ok($node, 'a parallel build that gets no workers');

# The writers wait for no lock, so they overlap the phases of the build.
sql($node, 'DELETE FROM items WHERE id > 2000');
for (
	[ 0, 'DROP INDEX items_index',
		'CREATE INDEX CONCURRENTLY items_index ON items USING hnswf (embedding, tenant, tags)' ],
	[ 2, '', 'REINDEX INDEX CONCURRENTLY items_index' ])
{
	my ($workers, $preparation, $build) = @$_;

	sql($node, "ALTER TABLE items SET (parallel_workers = $workers); $preparation");
	my $writers = start_load($node, 2, 200, insert => 1, update => 1, delete => 1);
	sql($node, $build);
	$writers->('writers run beside the build');
	index_ok($node, "$build, with $workers workers");
}

done_testing();
