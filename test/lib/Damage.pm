# Copies of a table whose indexes are damaged, each in its own way.
package Damage;

use strict;
use warnings FATAL => 'all';

use Exporter 'import';
use Fixture;
use IndexFile;
use PostgreSQL::Test::Utils;

our @EXPORT = qw(start_unchecked_node create_original overwrite install_copies);

# Checksums would catch the damage before the index's own checks could.
sub start_unchecked_node
{
	my $node = start_node(@_);

	$node->stop;
	system_or_bail('pg_checksums', '--disable', '--no-sync', $node->data_dir);
	$node->start;
	return $node;
}

# Makes a table whose index is calibrated, has a linked column, and has a chain
# of two cells.  It is frozen, so that it can be copied.  Returns the index's file.
sub create_original
{
	my ($node, $table, $bits) = @_;

	sql($node, qq{
		CALL create_items(2200, '$table', 'm = 4, link_columns = tenant, bits = $bits');
		INSERT INTO $table SELECT id, NULL, tenant, tags FROM new_items(3001, 3300);
		VACUUM FREEZE $table;});
	return IndexFile->load($node, "${table}_index");
}

sub overwrite
{
	my ($path, $bytes) = @_;

	truncate $path, 0 or die "could not truncate $path: $!";
	append_to_file($path, $bytes);
	return;
}

# Makes a copy of the table for each file, with that file as its index, and
# returns their names.  The index of the copy NAME is NAME_embedding_tenant_tags_idx.
sub install_copies
{
	my ($node, $table, @files) = @_;
	my @names = map { "${table}_$_" } 1 .. @files;
	my $heap = slurp_file(IndexFile::path_of($node, $table));
	my @paths = split /\n/, sql($node, join '', map {
		"CREATE TABLE $_ (LIKE $table INCLUDING INDEXES);
		SELECT pg_relation_filepath(unnest(ARRAY[indrelid, indexrelid]))
		FROM pg_index WHERE indrelid = '$_'::regclass;"
	} @names);

	$node->stop;
	overwrite($node->data_dir . '/' . shift @paths, $_) for map { ($heap, $_->{bytes}) } @files;
	$node->start;
	return @names;
}

1;
