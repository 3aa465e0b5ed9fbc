# The verifier raises no false alarm beside writers, on a primary or a standby,
# and refuses the indexes whose pages it cannot read.
use strict;
use warnings FATAL => 'all';

use Fixture;
use PostgreSQL::Test::Cluster;
use Test::More;

my $primary = start_node('primary');

sql($primary, q{
	CALL create_items(800, options => 'm = 4, link_columns = tenant');
	CALL create_items(10, 'unlogged_items', persistence => 'UNLOGGED');});
$primary->backup('base');
my $standby = PostgreSQL::Test::Cluster->new('standby');
$standby->init_from_backup($primary, 'base', has_streaming => 1);
$standby->append_conf('postgresql.conf', 'max_standby_streaming_delay = -1');
$standby->start;

my @verifiers = map { start_load($_, 1, 150, verify => 1) } $primary, $standby;
start_load($primary, 3, 150, insert => 3, update => 3, delete => 3, vacuum => 2)
  ->('rows come and go');
$_->('the verifier stays quiet') for @verifiers;

my $session = $primary->background_psql('postgres');
my $temporary = $session->query_safe(q{
	CALL create_items(10, 'private', persistence => 'TEMPORARY');
	SELECT 'private_index'::regclass::oid;});

for my $function (qw(hnswf_info hnswf_verify))
{
	like(($primary->psql('postgres', "SELECT $function($temporary)"))[2],
		qr/cannot access temporary indexes of other sessions/, "$function of another's temporary index");
	like(($standby->psql('postgres', "SELECT $function('unlogged_items_index')"))[2],
		qr/cannot inspect unlogged index "unlogged_items_index" during recovery/,
		"$function of an unlogged index on a standby");
}
$session->quit;

done_testing();
