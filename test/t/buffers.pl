# Reading without pins: under constant eviction, and when it yields garbage.
use strict;
use warnings FATAL => 'all';

use Fixture;
use POSIX qw(ceil);
use PostgreSQL::Test::Utils;
use Test::More;

my $node = start_node('main', settings => ['shared_buffers = 512kB']);

sql($node, 'CALL create_items(3000, dimensions => 128, options => $$m = 8, bits = 8$$)');
cmp_ok(sql($node, "SELECT pg_relation_size('items_index')"),
	'>', 512 * 1024, 'the index is larger than shared_buffers');
start_load($node, 4, 15, insert => 2, update => 2, delete => 2, vacuum => 1, read => 3)
  ->('readers agree with the table while pages are evicted under them');
index_ok($node, 'with tiny shared_buffers');

# Rebuilds in little memory, and tells for each of some rows whether a walk finds it.
sub rebuild
{
	my ($workers) = @_;

	return sql($node, qq{
		SET maintenance_work_mem = '1MB';
		SET max_parallel_maintenance_workers = $workers;
		SET log_temp_files = 0;
		REINDEX INDEX items_index;
		SET hnswf.ef_search = 40;
		SELECT (scan_index('items', 'true', embedding, 1, 'gate'))[1].tid = ctid
		FROM items WHERE id <= 96 ORDER BY id});
}

sql($node, 'TRUNCATE items; INSERT INTO items SELECT * FROM new_items(1, 8000, 128)');
my %found;
for my $workers (0, 1)
{
	my $offset = -s $node->logfile;

	$found{$workers} = rebuild($workers);
	my @sizes = substr(slurp_file($node->logfile), $offset) =~ /temporary file: .*, size (\d+)/g;

	is(ceil($sizes[-1] / (256 * (16 + 128))), sql($node, "SELECT cells + 1 FROM hnswf_info('items_index')"),
		"a build with $workers workers spills the codes that no cache holds");
	is(sql($node, 'SELECT count(*) FROM pg_ls_tmpdir()'), 0, 'to a file that it removes');
	cmp_ok($found{$workers} =~ tr/t//, '>', 48, 'and its graph leads to most rows');
	index_ok($node, 'built from spilled codes');
}

$node->append_conf('postgresql.conf', 'shared_buffers = 16MB');
$node->restart;
is(rebuild(0), $found{0}, 'with enough buffers, the graph is the same');

sql($node, 'DROP TABLE items; CALL create_items(3000, dimensions => 32, options => $$bits = 8$$)');

# The first pass makes the pages hot, which the unpinned read requires.
my $answers = "SELECT md5(array_agg((hits, (SELECT distances FROM hnswf_last_scan() WHERE n > 0)))::text)
	FROM generate_series(1, 20) n, scan_index('items', 'true', vec(-n, 32), 10, 'gate') hits;";
my $clean = (split /\n/, sql($node, $answers x 2))[-1];

for my $fraction (0.02, 0.5, 1)
{
	my (undef, $with_garbage, $outcome) = split /\n/, sql($node,
		"$answers SET hnswf.test_garbage = $fraction; $answers SELECT check_promises();");

	isnt($with_garbage, $clean, "garbage in $fraction of reads misleads the search");
	is($outcome, 'ok', 'but the answers are matching, complete and sorted');
}

sql($node, q{
	LOAD 'hnswf';
	SET hnswf.test_garbage = 0.02;
	INSERT INTO items SELECT * FROM new_items(3001, 3500, 32);
	DELETE FROM items WHERE id % 5 = 0;
	VACUUM items;});
index_ok($node, 'after changes that were steered by garbage');

done_testing();
