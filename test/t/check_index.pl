# check_index() ends most scenarios, so it must fail on a graph that leads
# nowhere.  Links are hints: the verifier accepts these indexes, and their answers
# are right.
use strict;
use warnings FATAL => 'all';

use Damage;
use Fixture;
use Test::More;

my $node = start_unchecked_node('main');
my $original = create_original($node, 'items', 8);

sub without_lists
{
	my (@layers) = @_;
	my $file = $original->copy;

	for my $cell (1 .. $file->meta('ncells'))
	{
		for my $slot ($file->slots($file->first($cell), 'live'))
		{
			$file->put($file->list_at($cell, $slot, $_), 'x' . 8 * $file->meta('m')) for @layers;
		}
	}
	return $file;
}

sub without_links_pages
{
	my $file = $original->copy;

	$file->put($_ * IndexFile::PAGE + IndexFile::CONTENTS, 'x' . IndexFile::ROOM)
	  for grep { $file->kind($_) eq 'links' } 0 .. $file->meta('next_block') - 1;
	return $file;
}

sub without_entry
{
	my $file = $original->copy;

	$file->set_meta(entry => 0);
	return $file;
}

my @cases = (
	[ 'every links page zeroed', without_links_pages(), 'gate' ],
	[ 'no lists in the bottom layer', without_lists(0), 'gate' ],
	[ 'no entry point', without_entry(), 'gate' ],
	[ 'no lists for the linked column', without_lists(IndexFile::LINKED_LAYER), 'linked' ]);
my ($undamaged, @tables) = install_copies($node, 'items', $original, map { $_->[1] } @cases);

index_ok($node, 'an undamaged copy passes', $undamaged);
for my $case (@cases)
{
	my ($name, undef, $strategy) = @$case;
	my $table = shift @tables;

	is(sql($node, "SELECT check_promises('$table')"), 'ok', "$name: the answers are right");
	like(($node->psql('postgres', "SELECT check_index('$table')"))[2],
		qr/ERROR:  the recall of $strategy is /, "$name: check_index() fails");
}

done_testing();
