/*
 * validate.c
 *	  Checking an operator class.
 *
 * A vector class has the support function and one ordering operator.  A filter
 * class has neither, and any number of search operators, whose strategy numbers
 * mean nothing.  As in other access methods, each fault is reported as INFO.
 */
#include "postgres.h"

#include "access/amvalidate.h"
#include "access/htup_details.h"
#include "catalog/pg_amop.h"
#include "catalog/pg_amproc.h"
#include "catalog/pg_opclass.h"
#include "catalog/pg_type.h"
#include "utils/catcache.h"
#include "utils/lsyscache.h"
#include "utils/regproc.h"
#include "utils/syscache.h"

#include "am/validate.h"
#include "vector/input.h"

typedef struct Validation
{
	Form_pg_opclass opclass;
	bool has_support;
	bool has_ordering;
	bool valid;
} Validation;

/* The arguments after the first are those of errdetail. */
#define report_fault(validation, ...)                                          \
	do                                                                         \
	{                                                                          \
		ereport(                                                               \
			INFO,                                                              \
			(errcode(ERRCODE_INVALID_OBJECT_DEFINITION),                       \
			 errmsg("operator class \"%s\" of access method hnswf is invalid", \
					NameStr((validation)->opclass->opcname)),                  \
			 errdetail(__VA_ARGS__)));                                         \
		(validation)->valid = false;                                           \
	} while (0)

static void
check_function(Validation *validation, Form_pg_amproc function)
{
	if (function->amprocnum != HNSWF_SUPPORT_PROC)
		report_fault(validation, "Function %s has invalid support number %d.",
					 format_procedure(function->amproc), function->amprocnum);
	else if (!check_amproc_signature(function->amproc, VOIDOID, true, 1, 1,
									 INTERNALOID))
		report_fault(validation, "Support function %s has the wrong signature.",
					 format_procedure(function->amproc));

	if (function->amproclefttype == validation->opclass->opcintype &&
		function->amprocrighttype == validation->opclass->opcintype)
		validation->has_support = true;
}

static void
check_ordering_operator(Validation *validation, Form_pg_amop member)
{
	if (member->amopstrategy != HNSWF_DISTANCE_STRATEGY)
		report_fault(validation,
					 "Ordering operator %s has invalid strategy number %d.",
					 format_operator(member->amopopr), member->amopstrategy);
	if (!check_amop_signature(member->amopopr, FLOAT8OID, member->amoplefttype,
							  member->amoplefttype))
		report_fault(validation,
					 "Ordering operator %s has the wrong signature.",
					 format_operator(member->amopopr));
	if (!opfamily_can_sort_type(member->amopsortfamily, FLOAT8OID))
		report_fault(validation,
					 "Ordering operator %s has the wrong sort family.",
					 format_operator(member->amopopr));

	if (member->amoplefttype == validation->opclass->opcintype)
		validation->has_ordering = true;
}

static void
check_operator(Validation *validation, Form_pg_amop member)
{
	if (member->amoppurpose == AMOP_ORDER)
		check_ordering_operator(validation, member);
	else if (!check_amop_signature(member->amopopr, BOOLOID,
								   member->amoplefttype, member->amoprighttype))
		report_fault(validation, "Search operator %s has the wrong signature.",
					 format_operator(member->amopopr));
}

static void
check_members(Validation *validation)
{
	Datum family = ObjectIdGetDatum(validation->opclass->opcfamily);
	CatCList *functions = SearchSysCacheList1(AMPROCNUM, family);
	CatCList *operators = SearchSysCacheList1(AMOPSTRATEGY, family);

	for (int i = 0; i < functions->n_members; i++)
		check_function(validation, (Form_pg_amproc) GETSTRUCT(
									   &functions->members[i]->tuple));
	for (int i = 0; i < operators->n_members; i++)
		check_operator(validation,
					   (Form_pg_amop) GETSTRUCT(&operators->members[i]->tuple));

	ReleaseCatCacheList(operators);
	ReleaseCatCacheList(functions);
}

bool
hnswf_validate(Oid opclass)
{
	HeapTuple tuple = SearchSysCache1(CLAOID, ObjectIdGetDatum(opclass));
	Validation validation = {.valid = true};

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for operator class %u", opclass);
	validation.opclass = (Form_pg_opclass) GETSTRUCT(tuple);

	check_members(&validation);
	if (validation.has_support && !validation.has_ordering)
		report_fault(&validation,
					 "It has a support function but no ordering operator.");
	if (validation.has_ordering && !validation.has_support)
		report_fault(&validation,
					 "It has an ordering operator but no support function.");

	ReleaseSysCache(tuple);
	return validation.valid;
}
