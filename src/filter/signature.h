/*
 * signature.h
 *	  Blocked Bloom filters over the terms of arrays, jsonb and tsvector.
 *
 * A term sets a few bits of a single word, and each word is a plane, so a scan
 * for one term reads one plane however wide the signature is.
 *
 * The terms of an array are its elements, and those of a tsvector its lexemes.
 * Those of jsonb are the paths from the root to each key and to each scalar,
 * with arrays left out: {"a": ["b", {"c": 1}]} has a, a.b, a.c and a.c.1.  Keys
 * and scalars alike count as their text, so one term serves each of ?, ->> and
 * @>.
 */
#ifndef HNSWF_SIGNATURE_H
#define HNSWF_SIGNATURE_H

#include "utils/jsonb.h"

#include "filter/scalar.h"

#define HNSWF_MAX_SIGNATURE_WORDS 32

/* A hash. */
typedef uint64 HnswfTerm;

/* The empty path, which no signature holds. */
#define HNSWF_ROOT_TERM 0

typedef struct HnswfSignature
{
	int nwords;
	uint64 words[HNSWF_MAX_SIGNATURE_WORDS];
} HnswfSignature;

static inline int
hnswf_term_word(HnswfTerm term, int nwords)
{
	return ((term >> 32) * nwords) >> 32;
}

/* One bit in each quarter of the word. */
static inline uint64
hnswf_term_bits(HnswfTerm term)
{
	uint64 bits = 0;

	for (int i = 0; i < 4; i++)
		bits |= UINT64CONST(1) << (16 * i + (term >> (4 * i)) % 16);
	return bits;
}

extern HnswfTerm hnswf_element_term(uint64 key);
extern HnswfTerm hnswf_lexeme_term(const char *lexeme, int length);
extern HnswfTerm hnswf_json_text_term(HnswfTerm path, const char *text,
									  int length);
extern HnswfTerm hnswf_json_scalar_term(HnswfTerm path,
										const JsonbValue *scalar);

/* These add to the signature. */
extern void hnswf_sign_array(HnswfSignature *signature,
							 const HnswfScalarType *element, Datum array,
							 Oid operand);
extern void hnswf_sign_jsonb(HnswfSignature *signature, Datum jsonb,
							 HnswfTerm path, bool with_keys);
extern void hnswf_sign_tsvector(HnswfSignature *signature, Datum tsvector);

#endif
