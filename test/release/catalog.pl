# The install scripts of 1.0 are frozen, and an updated 1.0 equals a fresh install.
use strict;
use warnings FATAL => 'all';

use Fixture;
use PostgreSQL::Test::Utils;
use Release;
use Test::More;

sub install_script
{
	my ($node, $extension) = @_;

	return slurp_file(installed_directory($node, 'SHAREDIR') . "/extension/$extension--1.0.sql");
}

# The lines that describe the extensions, after a change that is rolled back.
sub members
{
	my ($node, $change) = @_;

	return [ split /\n/,
		sql($node, 'BEGIN;' . ($change // '') . ';' . slurp_file('test/release/members.sql')) ];
}

my $release = start_release_node(empty => 1);
my $fresh = start_node('fresh', empty => 1);

ok(install_script($fresh, $_) eq install_script($release, $_), "$_--1.0.sql is the released file")
  for qw(hnswf hnswf_vector);

my $updated = restart_on_this_tree($release);
update_extensions($updated);
create_extensions($fresh);

my $expected = members($fresh);
is_deeply(members($updated), $expected, 'an updated 1.0 equals a fresh install');
unlike("@$expected", qr/NO DEFINITION/, 'members.sql knows every kind of member');
like("@$expected", qr/$_: operator class/, "$_ is compared") for extensions($fresh);

for my $change (
	'ALTER FUNCTION hnswf_l2_distance(real[], real[]) COST 12345',
	'REVOKE EXECUTE ON FUNCTION hnswf_always_true FROM PUBLIC',
	'COMMENT ON ACCESS METHOD hnswf IS NULL',
	'ALTER EXTENSION hnswf DROP OPERATOR <-> (real[], real[])',
	'ALTER OPERATOR FAMILY filter_ops USING hnswf DROP OPERATOR 3 (uuid, uuid)')
{
	isnt("@{ members($fresh, $change) }", "@$expected", "the comparison notices $change");
}

done_testing();
