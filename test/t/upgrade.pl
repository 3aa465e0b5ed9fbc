# Dump and restore, and pg_upgrade to the version in NEW_BINDIR.
use strict;
use warnings FATAL => 'all';

use Fixture;
use File::Basename;
use PostgreSQL::Test::Utils;
use Test::More;

my $old = start_node('old');
my $new = start_node('new', empty => 1, install_path => dirname($ENV{NEW_BINDIR}));

# An enum's keys are hashes of OIDs, which only pg_upgrade preserves.
sql($old, q{
	CALL create_items(1000, options => 'm = 12, bits = 4');
	INSERT INTO items SELECT * FROM new_items(1001, 1200);
	DELETE FROM items WHERE id % 9 = 0;
	CREATE TYPE colour AS ENUM ('red', 'green', 'blue');
	CREATE TABLE typed AS
	  SELECT *, (enum_range(NULL::colour))[id % 3 + 1] AS colour, 'name ' || id % 5 AS name,
	         id / 8.0 AS price, jsonb_build_object('k', id % 6) AS meta
	  FROM new_items(1, 500);
	CREATE INDEX ON typed USING hnswf (embedding, colour, name, price, meta);});

my $definitions = "SELECT indexdef FROM pg_indexes WHERE schemaname = 'public' ORDER BY 1";
my $count = 'SELECT count(*) FROM items';
my @expected = map { sql($old, $_) } $definitions, $count;

sub moved_ok
{
	my ($name) = @_;

	is_deeply([ map { sql($new, $_) } $definitions, $count ],
		\@expected, "$name keeps the rows and the definitions");
	index_ok($new, "after $name", $_) for qw(items typed);
	is(sql($new, "SELECT check_query(\$\$$_\$\$, vec(-1), 'typed')"), 'ok', $_)
	  for "colour = 'green'", "name = 'name 2'", 'price < 9.5', q(meta @> '{"k": 4}');

	sql($new, 'INSERT INTO items SELECT * FROM new_items(2001, 2200); VACUUM items');
	index_ok($new, "after $name and further changes");
	return;
}

my $dump = $old->basedir . '/dump';
$old->command_ok([ 'pg_dump', '--format=custom', "--file=$dump", 'postgres' ], 'pg_dump');
$new->command_ok([ 'pg_restore', '--exit-on-error', '--dbname=postgres', $dump ], 'pg_restore');
moved_ok('a restore');
$new->stop;

# In 15.20 a column's options hold a version for stored composite values, of
# which we have none.  18.6 was released before that, and refuses the option.
sql($old, "UPDATE pg_attribute SET attoptions = NULL WHERE attoptions::text LIKE '{pg_attver=%'");

$new = start_node('upgraded', empty => 1, install_path => dirname($ENV{NEW_BINDIR}));
$_->stop for $old, $new;
chdir $new->basedir or die "cannot change directory: $!";
my $succeeded = run_log(
	[   "$ENV{NEW_BINDIR}/pg_upgrade", '--no-sync',
		'--old-bindir' => $old->config_data('--bindir'),
		'--old-datadir' => $old->data_dir,
		'--old-port' => $old->port,
		'--new-datadir' => $new->data_dir,
		'--new-port' => $new->port,
		'--socketdir' => $new->host
	]);
ok($succeeded, 'pg_upgrade from ' . $old->pg_version . ' to ' . $new->pg_version)
  or die map { slurp_file($_) =~ /^.*(?:ERROR|DETAIL|Command was):.*\n/mg }
  glob $new->data_dir . '/pg_upgrade_output.d/*/log/*.log';
$new->start;
moved_ok('pg_upgrade');

done_testing();
