/*
 * jsonpath.h
 *	  Reading the values in a jsonpath.
 */
#ifndef HNSWF_JSONPATH_H
#define HNSWF_JSONPATH_H

#include "utils/jsonpath.h"

/*
 * Is the item a scalar, or a variable that holds one?  Variables may be NULL.
 */
extern bool hnswf_jsonpath_scalar(JsonPathItem *item, Jsonb *variables,
								  JsonbValue *value);

#endif
