/*
 * verify_rows.c
 *	  Checking the live slots against each other, and against the table.
 *
 * Slots and the table's rows go into one sort by TID, each with hashes of its
 * keys and code.  Then duplicates are adjacent, and a row follows its slot.
 *
 * A slot is read page by page, and may be freed and reused meanwhile.  But not
 * the slot of a row that the snapshot sees, and only those are compared.
 */
#include "postgres.h"

#include "access/tableam.h"
#include "catalog/index.h"
#include "catalog/pg_type.h"
#include "common/hashfn.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "am/heaprow.h"
#include "am/row.h"
#include "base/plane.h"
#include "base/sorter.h"
#include "inspect/verify.h"
#include "store/codes.h"
#include "store/dimensions.h"
#include "store/keys.h"

/* A slot, or a row of the table. */
typedef struct Entry
{
	ItemPointerData tid;
	uint16 slot;
	BlockNumber first; /* of the slot's cell; InvalidBlockNumber for a row */
	uint32 keys_hash;

	/*
	 * Without a code, the chain.  A row has one for each centre, as it may be
	 * older than the nearest.
	 */
	uint32 ncodes;
	uint32 code_hashes[HNSWF_MAX_CENTRES];
} Entry;

typedef struct RowCheck
{
	HnswfStore *store;
	Relation heap;
	BlockNumber heap_blocks;

	/* Only if the table is to be read. */
	HnswfRowEncoder *encoder;

	MemoryContext row_context;
	HnswfSorter *sorter;
} RowCheck;

static bool
is_slot(const Entry *entry)
{
	return entry->first != InvalidBlockNumber;
}

static char *
tid_text(ItemPointerData tid)
{
	return psprintf("(%u,%u)", ItemPointerGetBlockNumberNoCheck(&tid),
					ItemPointerGetOffsetNumberNoCheck(&tid));
}

static void
report_slot(const RowCheck *check, const Entry *entry, const char *problem)
{
	hnswf_corrupted(check->store, entry->first,
					psprintf("has TID %s in slot %u, %s", tid_text(entry->tid),
							 entry->slot, problem));
}

static void
report_missing(const RowCheck *check, ItemPointerData tid)
{
	hnswf_report_corruption(hnswf_store_index(check->store),
							psprintf("Row %s of table \"%s\" has no live slot.",
									 tid_text(tid),
									 RelationGetRelationName(check->heap)));
}

static Size
entry_size(uint32 ncodes)
{
	return offsetof(Entry, code_hashes) + ncodes * sizeof(uint32);
}

static void
put_entry(RowCheck *check, Entry *entry)
{
	hnswf_sorter_put(
		check->sorter,
		Int64GetDatum(itemptr_encode(&entry->tid) << 1 | !is_slot(entry)),
		entry, entry_size(entry->ncodes));
}

static bool
get_entry(RowCheck *check, Entry *entry)
{
	Datum key;
	const void *record = hnswf_sorter_next(check->sorter, &key);

	if (record == NULL)
		return false;
	memcpy(entry, record, entry_size(0));
	memcpy(entry, record, entry_size(entry->ncodes));
	return true;
}

/* A plane keeps only the low bytes of a key. */
static uint32
hash_key(uint32 hash, uint64 key, int width)
{
	key <<= (sizeof(key) - width) * BITS_PER_BYTE;
	return (uint32) hash_bytes_extended((const unsigned char *) &key,
										sizeof(key), hash);
}

static uint32
hash_code(const HnswfStore *store, const HnswfCode *code)
{
	return hash_bytes((const unsigned char *) code, hnswf_code_bytes(store));
}

static uint32
hash_stored_code(HnswfStore *store, HnswfNode node)
{
	return hash_code(
		store, hnswf_read_scratch(store, hnswf_node_code_place(store, node),
								  hnswf_code_bytes(store)));
}

static void
hash_slots(const RowCheck *check, const HnswfCellWalk *at, Entry *entries,
		   int n)
{
	HnswfStore *store = check->store;
	const HnswfMeta *meta = hnswf_meta(store);
	HnswfKeyReader reader = {store, true, at->first};

	for (int plane = 0; plane < meta->nplanes; plane++)
	{
		int width = meta->plane_widths[plane];
		const void *keys = hnswf_read_plane(&reader, plane);

		if (hnswf_key_plane_is_abandoned(check->encoder->schema, plane))
			continue;
		for (int i = 0; i < n; i++)
			entries[i].keys_hash =
				hash_key(entries[i].keys_hash,
						 hnswf_plane_key(keys, width, entries[i].slot), width);
	}

	for (int i = 0; i < n; i++)
		entries[i].code_hashes[entries[i].ncodes++] =
			at->cell
				? hash_stored_code(store, hnswf_node(at->cell, entries[i].slot))
				: at->chain;
}

static void
enter_cell(RowCheck *check, const HnswfCellWalk *at)
{
	Entry entries[HNSWF_MAX_SLOTS];
	uint8 slots[HNSWF_MAX_SLOTS];
	HnswfSlotTable table;
	int n;

	hnswf_read_slot_table(check->store, at->first, &table);
	n = hnswf_mask_slots(&table.states.live, slots);
	for (int i = 0; i < n; i++)
	{
		entries[i] = (Entry){table.tids[slots[i]], slots[i], at->first};
		if (!hnswf_tid_is_possible(check->heap, entries[i].tid,
								   &check->heap_blocks))
			report_slot(check, &entries[i], "which the table cannot have");
	}

	if (check->encoder != NULL)
		hash_slots(check, at, entries, n);
	for (int i = 0; i < n; i++)
		put_entry(check, &entries[i]);
}

static void
hash_possible_codes(const HnswfRowEncoder *encoder, Entry *entry)
{
	const HnswfStore *store = encoder->store;
	HnswfCode *other = palloc(hnswf_code_bytes(store));

	entry->code_hashes[entry->ncodes++] = hash_code(store, encoder->row.code);
	for (int centre = 0; centre < hnswf_codec_centres(hnswf_store_codec(store));
		 centre++)
	{
		if (centre == hnswf_code_centre(encoder->row.code))
			continue;
		hnswf_encode_at(hnswf_store_codec(store), centre, encoder->vector,
						other);
		entry->code_hashes[entry->ncodes++] = hash_code(store, other);
	}
}

static void
enter_row(Relation index, ItemPointer tid, Datum *values, bool *isnull,
		  bool alive, void *state)
{
	RowCheck *check = state;
	HnswfStore *store = check->store;
	HnswfRowEncoder *encoder = check->encoder;
	MemoryContext caller = MemoryContextSwitchTo(check->row_context);
	Entry entry = {.tid = *tid, .first = InvalidBlockNumber};

	/* To encode an index's first vector is to write its centre. */
	if (!isnull[0] && hnswf_fixed_dimensions(store) == 0)
		report_missing(check, *tid);

	hnswf_encode_row(encoder, tid, values, isnull);
	for (int plane = 0; plane < hnswf_meta(store)->nplanes; plane++)
		if (!hnswf_key_plane_is_abandoned(encoder->schema, plane))
			entry.keys_hash = hash_key(entry.keys_hash, encoder->keys[plane],
									   hnswf_meta(store)->plane_widths[plane]);
	if (encoder->row.code != NULL)
		hash_possible_codes(encoder, &entry);
	else
		entry.code_hashes[entry.ncodes++] = encoder->chain;
	put_entry(check, &entry);

	MemoryContextSwitchTo(caller);
	MemoryContextReset(check->row_context);
}

/* Like a concurrent build, this gives each row the TID of its HOT chain. */
static void
enter_table(RowCheck *check, Snapshot snapshot)
{
	Relation index = hnswf_store_index(check->store);
	IndexInfo *info = BuildIndexInfo(index);

	info->ii_Concurrent = true;
	check->row_context = AllocSetContextCreate(
		CurrentMemoryContext, "hnswf row", ALLOCSET_DEFAULT_SIZES);
	table_index_build_scan(
		check->heap, index, info, true, false, enter_row, check,
		table_beginscan_strat(check->heap, snapshot, 0, NULL, true, true));
}

static bool
still_holds(Buffer buffer, Entry *entry)
{
	const HnswfSlotTable *table = hnswf_page_contents(buffer);
	ItemPointerData tid = table->tids[entry->slot];

	return hnswf_mask_test(&table->states.live, entry->slot) &&
		   memcmp(&tid, &entry->tid, sizeof(tid)) == 0;
}

/*
 * Between our visits to two cells, VACUUM may have freed a TID and an insert
 * reused it, so look at both at once.  Nobody else waits for a cell's lock
 * while holding another, and verifiers take them in the order of their blocks.
 */
static void
check_duplicate(RowCheck *check, Entry *a, Entry *b)
{
	Entry *low = a->first <= b->first ? a : b;
	Entry *high = low == a ? b : a;
	Buffer low_buffer = hnswf_lock_page(check->store, low->first,
										HNSWF_PAGE_KEYS, BUFFER_LOCK_SHARE);
	Buffer high_buffer =
		high->first == low->first
			? low_buffer
			: hnswf_lock_page(check->store, high->first, HNSWF_PAGE_KEYS,
							  BUFFER_LOCK_SHARE);

	if (still_holds(low_buffer, low) && still_holds(high_buffer, high))
		report_slot(
			check, high,
			psprintf("as block %u has in slot %u", low->first, low->slot));

	if (high_buffer != low_buffer)
		UnlockReleaseBuffer(high_buffer);
	UnlockReleaseBuffer(low_buffer);
}

static bool
has_code_of(const Entry *slot, const Entry *row)
{
	for (uint32 i = 0; i < row->ncodes; i++)
		if (row->code_hashes[i] == slot->code_hashes[0])
			return true;
	return false;
}

static void
compare_entries(RowCheck *check)
{
	Entry slot = {.first = InvalidBlockNumber}; /* the last one seen */
	Entry entry;

	hnswf_sorter_sort(check->sorter);
	while (get_entry(check, &entry))
	{
		bool same = is_slot(&slot) && ItemPointerEquals(&slot.tid, &entry.tid);

		if (is_slot(&entry))
		{
			if (same)
				check_duplicate(check, &slot, &entry);
			slot = entry;
		}
		else if (!same)
			report_missing(check, entry.tid);
		else if (entry.keys_hash != slot.keys_hash)
			report_slot(check, &slot, "with keys that are not the row's");
		else if (!has_code_of(&slot, &entry))
			report_slot(check, &slot, "with a vector that is not the row's");
	}
}

void
hnswf_verify_rows(HnswfStore *store, Relation heap, Snapshot snapshot)
{
	RowCheck check = {store, heap};
	HnswfCellWalk walk = {HNSWF_WALK_ALL};

	check.sorter = hnswf_sorter_create(INT8OID, false, maintenance_work_mem);
	if (snapshot != InvalidSnapshot)
		check.encoder = hnswf_row_encoder(store);

	while (hnswf_next_cell(store, &walk))
		enter_cell(&check, &walk);
	if (snapshot != InvalidSnapshot)
		enter_table(&check, snapshot);
	compare_entries(&check);

	hnswf_sorter_end(check.sorter);
}
