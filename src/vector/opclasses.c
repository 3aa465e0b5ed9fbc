/*
 * opclasses.c
 *	  Advice on which operator class a vector column needs.
 *
 * filter_ops takes any type, so a column gets it whenever its own class is not
 * installed or not named.  Tools that read a schema may also write it out.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "commands/extension.h"
#include "parser/parse_type.h"
#include "utils/builtins.h"
#include "utils/catcache.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "base/compat.h"
#include "vector/opclasses.h"

typedef struct VectorType
{
	const char *name;
	const char *extension;
	const char *newest_class; /* is missing if the extension is too old */
	const char *classes;
} VectorType;

#define NUMERIC_CLASSES(prefix)                                                \
	prefix "_l1_ops", prefix "_l2_ops, " prefix "_cosine_ops, " prefix         \
							 "_ip_ops or " prefix "_l1_ops"

#define BIT_CLASSES "bit_hamming_ops", "bit_hamming_ops or bit_jaccard_ops"

static const VectorType vector_types[] = {
	{"_float4", "hnswf", NUMERIC_CLASSES("real")},
	{"vector", "hnswf_vector", NUMERIC_CLASSES("vector")},
	{"halfvec", "hnswf_vector", NUMERIC_CLASSES("halfvec")},
	{"sparsevec", "hnswf_vector", NUMERIC_CLASSES("sparsevec")},
	{"bit", "hnswf_vector", BIT_CLASSES},
	{"varbit", "hnswf_vector", BIT_CLASSES},
};

/* Goes by the name, which is enough to choose a hint. */
static const VectorType *
find_vector_type(Oid type)
{
	Type tuple = typeidType(type);
	const char *name = typeTypeName(tuple);

	ReleaseSysCache(tuple);
	for (int i = 0; i < lengthof(vector_types); i++)
		if (strcmp(name, vector_types[i].name) == 0)
			return &vector_types[i];
	return NULL;
}

/* In any schema. */
static bool
class_exists(Relation index, const char *name)
{
	CatCList *classes = SearchSysCacheList2(
		CLAAMNAMENSP, ObjectIdGetDatum(index->rd_rel->relam),
		CStringGetDatum(name));
	bool exists = classes->n_members > 0;

	ReleaseCatCacheList(classes);
	return exists;
}

static char *
advice(Relation index, const VectorType *type)
{
	const char *classes = type->classes;

	if (!OidIsValid(get_extension_oid(type->extension, true)))
		return psprintf(
			"Run CREATE EXTENSION %s CASCADE, and give the column the operator class %s.",
			type->extension, classes);
	if (!class_exists(index, type->newest_class))
		return psprintf(
			"Run ALTER EXTENSION %s UPDATE, and give the column the operator class %s.",
			type->extension, classes);
	return psprintf("Give the column the operator class %s.", classes);
}

void
hnswf_report_no_vector(Relation index, Oid type)
{
	const VectorType *vector_type = find_vector_type(type);

	if (vector_type != NULL)
	{
		char *hint = advice(index, vector_type);

		ereport(
			ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
			errmsg("first column of index \"%s\" has no vector operator class",
				   RelationGetRelationName(index)),
			errdetail(
				"The class filter_ops is for the columns after the vector."),
			errhint("%s", hint));
	}
	ereport(
		ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
		errmsg("first column of index \"%s\" is not a vector",
			   RelationGetRelationName(index)),
		errdetail("The column has type %s.", format_type_be(type)),
		errhint(
			"List a column of type real[], vector, halfvec, sparsevec or bit first, and the filter columns after it."));
}
