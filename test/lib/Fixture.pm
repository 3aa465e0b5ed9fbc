# Servers that hold fixture.sql, and the steps that the Perl tests share.
package Fixture;

use strict;
use warnings FATAL => 'all';

use Exporter 'import';
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

our @EXPORT = qw(start_node sql index_ok fault crash begin_paused start_load);

# Before PostgreSQL 17's modules, a test's fatal error goes only to its log.
$SIG{__DIE__} = sub { diag(@_) unless $^S // 1 };

my @initdb_options = qw(--encoding=UTF8 --locale=C --data-checksums);

# Options: settings (an array), empty (no fixture), install_path.
sub start_node
{
	my ($name, %options) = @_;
	my $node = PostgreSQL::Test::Cluster->new($name, %options{install_path});

	$node->init(allows_streaming => 1, extra => \@initdb_options);
	$node->append_conf(
		'postgresql.conf', join "\n",
		'log_statement = none',
		'max_connections = 20',
		'shared_buffers = 16MB',
		'autovacuum = off',
		@{ $options{settings} // [] });
	$node->start;
	sql($node, slurp_file('test/lib/fixture.sql')) unless $options{empty};
	return $node;
}

sub sql
{
	my ($node, $statements) = @_;

	return $node->safe_psql('postgres', $statements);
}

# The test that ends each scenario: the verifier, and the exact answers.
sub index_ok
{
	my ($node, $name, $table) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	$table //= 'items';
	my (undef, $outcome, $error) =
	  $node->psql('postgres', "SELECT check_index('$table')");
	return is($outcome . $error, 'ok', $name);
}

# The statements that arm a fault in a session; see src/base/testhook.h.
sub fault
{
	my ($point, $action, $skip) = @_;

	$skip //= 0;
	return "LOAD 'hnswf'; SET hnswf.test_action = '$action';
		SET hnswf.test_skip = $skip; SET hnswf.test_point = '$point';";
}

# Stops a node with no checkpoint, and has it recover.
sub crash
{
	my ($node) = @_;

	$node->stop('immediate');
	$node->start;
	return;
}

# Starts a statement and returns once it has paused at the point.  Returns its
# session, and the session whose end lets it go on.
sub begin_paused
{
	my ($node, $point, $statement) = @_;
	my $holder = $node->background_psql('postgres');
	my $session = $node->background_psql('postgres', on_error_stop => 0);

	$holder->query_safe('SELECT pg_advisory_lock(1)');
	$session->query_until(qr/begun/,
		fault($point, 'pause') . "\n\\echo begun\n$statement;\n");
	$node->poll_query_until('postgres',
		"SELECT count(*) = 1 FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"
	) or die "$statement did not reach $point";
	return ($session, $holder);
}

# Each client changes only the rows that it owns, so that none can deadlock.
my %scripts = (
	insert => q{
		\set id 1000000 + random(1, 1000000) * 10
		INSERT INTO items SELECT * FROM new_items(:id, :id + 9, :dimensions);},
	update => q{
		\set group random(0, 99)
		UPDATE items SET tenant = (tenant + 1) % 10
		WHERE id % 800 = :group * 8 + :client_id;},
	delete => q{
		\set group random(0, 99)
		DELETE FROM items WHERE id % 800 = :group * 8 + :client_id;},
	vacuum => q{VACUUM items;},
	verify => q{SELECT hnswf_verify('items_index', true);},
	read => q{
		\set seed random(1, 1000000)
		BEGIN ISOLATION LEVEL REPEATABLE READ;
		SELECT check_query(format('tenant <= %s', :seed % 10), vec(-:seed, :dimensions));
		COMMIT;});

# Starts pgbench on a weighted mix of the scripts above; a "seed" may come
# among the weights.  Returns a function that waits for it, and tests that every
# transaction succeeded.
sub start_load
{
	my ($node, $clients, $transactions, %weights) = @_;
	my $seed = delete $weights{seed} // 1;
	my $directory = PostgreSQL::Test::Utils::tempdir;
	my $dimensions = sql($node, "SELECT dimensions_of('items')");
	my $total = $clients * $transactions;
	my @command = (
		'pgbench', '--no-vacuum', "--random-seed=$seed", "--client=$clients",
		"--transactions=$transactions", "--define=dimensions=$dimensions");

	for my $name (sort keys %weights)
	{
		append_to_file("$directory/$name", $scripts{$name});
		push @command, "--file=$directory/$name\@$weights{$name}";
	}
	my $pgbench = IPC::Run::start([ @command, $node->connstr('postgres') ],
		'>&', \my $output,
		IPC::Run::timeout($PostgreSQL::Test::Utils::timeout_default));

	return sub {
		local $Test::Builder::Level = $Test::Builder::Level + 1;
		$pgbench->finish;
		like($output, qr{actually processed: $total/$total$}m, $_[0]);
	};
}

1;
