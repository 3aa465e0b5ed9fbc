# Random damage to each kind of page: whatever runs afterwards must end, with a
# result or with an error that names the index.  For a longer run, set
# DAMAGE_ROUNDS and DAMAGE_SEED.
use strict;
use warnings FATAL => 'all';

use Damage;
use Fixture;
use Test::More;

use constant PAGE => IndexFile::PAGE;

srand($ENV{DAMAGE_SEED} // 1);

sub pick { return $_[ rand @_ ]; }

# Numbers that are likelier than random ones to pass a check and then do harm.
my @awkward = (0, 1, 255, 256, 257, 512, 0x7F7FFFFF, 0x7F800000, 0x7FC00000, 0xFF7FFFFF, 0xFFFFFFFF);

# The most places to harm on a page, and what to write at each.
my %harms = (
	'bytes' => [ 12, sub { chr rand 256 } ],
	'numbers' => [ 8, sub { pack 'L', pick(@awkward, map { int rand 2**$_ } 3, 6, 11, 11) } ],
	'noise' => [ 1, sub { join '', map { chr rand 256 } 0 .. rand PAGE } ],
	'ones' => [ 1, sub { "\xFF" x (1 + rand PAGE) } ]);

# Damages two pages of the kind.  The standard header is PostgreSQL's to check.
sub damaged
{
	my ($original, $kind, $harm) = @_;
	my $file = $original->copy;
	my @blocks = grep { $original->kind($_) eq $kind } 0 .. $original->meta('next_block') - 1;
	my ($places, $make_bytes) = @{ $harms{$harm} };

	for my $block (pick(@blocks), pick(@blocks))
	{
		my $used = $original->get($block * PAGE + IndexFile::LOWER, 'S') - IndexFile::NEXT;

		for (0 .. rand $places)
		{
			# The start of a page says the most.
			my $offset = IndexFile::NEXT + int($used * rand()**2);

			$offset -= $offset % 4 if $harm eq 'numbers';
			$file->put($block * PAGE + $offset, 'a*', substr $make_bytes->(), 0, PAGE - $offset);
		}
	}
	return $file;
}

sub workload
{
	my ($table) = @_;
	my $index = "${table}_embedding_tenant_tags_idx";
	my $scans = join "\n",
	  (map { "SELECT scan_index('$table', 'tenant = 3', vec(-1), 30, '$_');" }
		  qw(auto gate acorn fused linked sweep exact post)),
	  "SELECT scan_index('$table', 'true', vec(-2), 3000, 'gate');",
	  "SELECT scan_index('$table', 'tags && ''{4}''', vec(-3), NULL, 'auto');";

	return qq{
		SELECT hnswf_verify('$index', true);
		SELECT hnswf_info('$index');
		$scans
		INSERT INTO $table SELECT * FROM new_items(5001, 5100);
		INSERT INTO $table VALUES (5101);
		UPDATE $table SET tenant = 3 WHERE id % 50 = 1;
		DELETE FROM $table WHERE id % 7 = 0;
		VACUUM (INDEX_CLEANUP on) $table;
		$scans
		REINDEX INDEX $index;
		SELECT hnswf_verify('$index', true), 'mended';
		DROP TABLE $table;};
}

my $node = start_unchecked_node('main', settings => ["statement_timeout = '60s'"]);
my %originals = map { $_ => create_original($node, "bits$_", $_) } 4, 8, 32;
my $detected = 0;

for my $round (1 .. $ENV{DAMAGE_ROUNDS} // 1)
{
	my %cases;

	for my $kind (qw(meta centre directory keys codes links))
	{
		push @{ $cases{ pick(4, 8, 32) } }, [ $kind, $_ ] for sort keys %harms;
	}
	for my $bits (sort keys %cases)
	{
		my @tables = install_copies($node, "bits$bits",
			map { damaged($originals{$bits}, @$_) } @{ $cases{$bits} });

		for my $case (@{ $cases{$bits} })
		{
			my $table = shift @tables;
			my (undef, $output, $errors) = $node->psql('postgres',
				"\\set VERBOSITY terse\n" . workload($table), on_error_stop => 0);
			my @strange = grep { !/ERROR: .*index "${table}_embedding_tenant_tags_idx"/ } split /\n/, $errors;

			push @strange, 'REINDEX did not mend it' unless $output =~ /mended/;
			is(join("\n", @strange), '', "$case->[1] in $case->[0] pages, $bits bits, round $round");
			$detected++ if $errors ne '';
		}
	}
}
cmp_ok($detected, '>=', 12, 'the damage was real');

done_testing();
