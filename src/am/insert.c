/*
 * insert.c
 *	  Adding one row to an index that others are using.
 *
 * The row is in the index once it has a slot.  All that follows only helps
 * searches to find it, so an error or a crash may cut that short anywhere.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "am/insert.h"
#include "am/place.h"
#include "am/recentre.h"
#include "am/row.h"
#include "search/subgraph.h"
#include "store/handle.h"

/* Lasts for one statement. */
typedef struct Inserter
{
	MemoryContext row_context;
	HnswfRowEncoder *encoder;
	HnswfLinker *linker;
	const HnswfCodec *codec; /* that the linker was made for */
} Inserter;

static void
link_subgraphs(HnswfLinker *linker, HnswfNode nearest)
{
	HnswfStore *store = linker->store;

	for (int column = 0; column < hnswf_meta(store)->nlinked; column++)
	{
		HnswfSubgraph subgraph = {
			column, hnswf_node_key(store, linker->node,
								   hnswf_meta(store)->linked_planes[column])};
		HnswfLinks seeds;

		hnswf_subgraph_seeds(store, linker->query, subgraph, nearest,
							 linker->node, &seeds);
		hnswf_link_in_subgraph(linker, column, subgraph.key, &seeds);
	}
}

void
hnswf_link_everywhere(HnswfLinker *linker)
{
	HnswfNode nearest = linker->neighbors.n > 0
							? hnswf_scored_node(linker->neighbors.items[0])
							: HNSWF_NO_NODE;

	hnswf_link_node(linker);
	link_subgraphs(linker, nearest);
}

static Inserter *
create_inserter(Relation index, MemoryContext context)
{
	MemoryContext caller = MemoryContextSwitchTo(context);
	Inserter *inserter = palloc0(sizeof(Inserter));

	inserter->row_context =
		AllocSetContextCreate(context, "hnswf insert", ALLOCSET_DEFAULT_SIZES);
	inserter->encoder = hnswf_row_encoder(hnswf_store_open(index));
	hnswf_record_key_kinds(inserter->encoder->store, inserter->encoder->schema);
	MemoryContextSwitchTo(caller);
	return inserter;
}

static HnswfLinker *
get_linker(Inserter *inserter)
{
	HnswfStore *store = inserter->encoder->store;

	if (inserter->codec != hnswf_store_codec(store))
	{
		MemoryContext caller =
			MemoryContextSwitchTo(GetMemoryChunkContext(inserter));

		inserter->linker = hnswf_linker_create(store);
		inserter->codec = hnswf_store_codec(store);
		MemoryContextSwitchTo(caller);
	}
	return inserter->linker;
}

static void
search_for_row(HnswfLinker *linker, const HnswfRow *row)
{
	hnswf_linker_take_code(linker, row->code);
	hnswf_find_neighbors(linker, 0);
}

static void
insert_node(Inserter *inserter)
{
	HnswfRowEncoder *encoder = inserter->encoder;
	HnswfLinker *linker = get_linker(inserter);
	HnswfRow *row = &encoder->row;

	search_for_row(linker, row);
	if (hnswf_add_centre_if_due(linker, encoder->vector))
	{
		row->code = hnswf_code_of(encoder->store, encoder->vector);
		linker = get_linker(inserter);
		search_for_row(linker, row);
	}
	hnswf_test_point("insert-searched");

	linker->node = hnswf_place_row(linker, row);
	hnswf_test_point("insert-placed");

	hnswf_link_everywhere(linker);
}

bool
hnswf_insert(Relation index, Datum *values, bool *isnull, ItemPointer tid,
			 Relation heap, IndexUniqueCheck check_unique, bool unchanged,
			 IndexInfo *info)
{
	Inserter *inserter = info->ii_AmCache;
	HnswfRowEncoder *encoder;
	MemoryContext caller;

	if (inserter == NULL)
		info->ii_AmCache = inserter = create_inserter(index, info->ii_Context);
	encoder = inserter->encoder;
	caller = MemoryContextSwitchTo(inserter->row_context);

	hnswf_store_refresh(encoder->store);

	hnswf_encode_row(encoder, tid, values, isnull);
	if (encoder->row.code != NULL)
		insert_node(inserter);
	else
		hnswf_add_chain_row(encoder->store, encoder->chain, &encoder->row);

	MemoryContextSwitchTo(caller);
	MemoryContextReset(inserter->row_context);
	return false;
}
