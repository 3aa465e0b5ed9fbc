/*
 * decimal.h
 *	  Decimal numbers in a form that does not depend on how they are written.
 */
#ifndef HNSWF_DECIMAL_H
#define HNSWF_DECIMAL_H

#include "utils/numeric.h"

/* The key of a numeric, ordered as the type is.  Odd keys are inexact. */
extern uint64 hnswf_numeric_key(Numeric value);

/* If the text is a JSON number, hashes its value: 100, 100.0 and 1e2 agree. */
extern bool hnswf_hash_decimal(const char *text, int length, uint64 *hash);

#endif
