/*
 * signature.c
 *	  Blocked Bloom filters over the terms of arrays, jsonb and tsvector.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "miscadmin.h"
#include "tsearch/ts_type.h"
#include "utils/array.h"
#include "utils/fmgrprotos.h"

#include "base/compat.h"
#include "filter/decimal.h"
#include "filter/signature.h"

static HnswfTerm
hash_term(const void *data, int length, uint64 seed)
{
	return hash_bytes_extended(data, length, seed);
}

HnswfTerm
hnswf_element_term(uint64 key)
{
	return hash_term(&key, sizeof(key), 0);
}

HnswfTerm
hnswf_lexeme_term(const char *lexeme, int length)
{
	return hash_term(lexeme, length, 0);
}

HnswfTerm
hnswf_json_text_term(HnswfTerm path, const char *text, int length)
{
	uint64 number;

	if (hnswf_hash_decimal(text, length, &number))
		return hash_term(&number, sizeof(number), path);
	return hash_term(text, length, path);
}

HnswfTerm
hnswf_json_scalar_term(HnswfTerm path, const JsonbValue *scalar)
{
	const char *text = "null";

	if (scalar->type == jbvString)
		return hnswf_json_text_term(path, scalar->val.string.val,
									scalar->val.string.len);
	if (scalar->type == jbvNumeric)
		text = DatumGetCString(DirectFunctionCall1(
			numeric_out, NumericGetDatum(scalar->val.numeric)));
	else if (scalar->type == jbvBool)
		text = scalar->val.boolean ? "true" : "false";
	return hnswf_json_text_term(path, text, strlen(text));
}

static void
add_term(HnswfSignature *signature, HnswfTerm term)
{
	CHECK_FOR_INTERRUPTS();
	signature->words[hnswf_term_word(term, signature->nwords)] |=
		hnswf_term_bits(term);
}

void
hnswf_sign_array(HnswfSignature *signature, const HnswfScalarType *element,
				 Datum array, Oid operand)
{
	ArrayIterator iterator =
		array_create_iterator(DatumGetArrayTypeP(array), 0, NULL);
	Datum value;
	bool isnull;

	while (array_iterate(iterator, &value, &isnull))
		if (!isnull)
			add_term(signature,
					 hnswf_element_term(
						 hnswf_scalar_span(element, value, operand).low));
	array_free_iterator(iterator);
}

/* Does not recurse, so that no document is too deep to be indexed. */
void
hnswf_sign_jsonb(HnswfSignature *signature, Datum jsonb, HnswfTerm path,
				 bool with_keys)
{
	JsonbIterator *iterator = JsonbIteratorInit(&DatumGetJsonbP(jsonb)->root);
	int room = 16;
	int depth = 0;
	HnswfTerm *objects = palloc(room * sizeof(HnswfTerm));
	JsonbIteratorToken token;
	JsonbValue value;

	while ((token = JsonbIteratorNext(&iterator, &value, false)) != WJB_DONE)
	{
		if (token == WJB_BEGIN_OBJECT)
		{
			if (depth == room)
				objects = repalloc(objects, (room *= 2) * sizeof(HnswfTerm));
			objects[depth++] = path;
		}
		else if (token == WJB_END_OBJECT)
			path = objects[--depth];
		else if (token == WJB_KEY)
		{
			path = hnswf_json_scalar_term(objects[depth - 1], &value);
			if (with_keys)
				add_term(signature, path);
		}
		else if (token == WJB_VALUE || token == WJB_ELEM)
			add_term(signature, hnswf_json_scalar_term(path, &value));
	}
	pfree(objects);
}

void
hnswf_sign_tsvector(HnswfSignature *signature, Datum tsvector)
{
	TSVector vector = DatumGetTSVector(tsvector);
	const WordEntry *entries = ARRPTR(vector);

	for (int i = 0; i < vector->size; i++)
		add_term(signature, hnswf_lexeme_term(STRPTR(vector) + entries[i].pos,
											  entries[i].len));
}
