/*
 * decimal.c
 *	  Decimal numbers in a form that does not depend on how they are written.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "utils/fmgrprotos.h"

#include "filter/decimal.h"

/*
 * A numeric's key is ZERO_KEY plus or minus its magnitude: a biased exponent,
 * the leading digits, and a last bit that is set if anything was cut off.
 */
#define ZERO_KEY (UINT64CONST(1) << 63)
#define INFINITE_MAGNITUDE (UINT64CONST(1) << 62)
#define KEY_DIGITS 15
#define EXPONENT_SHIFT 51
#define EXPONENT_BIAS 512

/* The value is 0.DIGITS times ten to the exponent. */
typedef struct Decimal
{
	bool negative;
	int64 exponent;
	const char *digits; /* no zero at either end; may hold the point */
	const char *end;
} Decimal;

static const char *
skip_digits(const char *p, const char *end)
{
	while (p < end && *p >= '0' && *p <= '9')
		p++;
	return p;
}

/* Reads what follows the mantissa, which must be nothing or an exponent. */
static bool
parse_exponent(const char *p, const char *end, int64 *exponent)
{
	bool negative;

	*exponent = 0;
	if (p == end)
		return true;
	if ((*p != 'e' && *p != 'E') || ++p == end)
		return false;
	negative = *p == '-';
	if (*p == '-' || *p == '+')
		p++;
	if (p == end || skip_digits(p, end) != end)
		return false;
	for (; p < end && *exponent < PG_INT32_MAX; p++)
		*exponent = *exponent * 10 + (*p - '0');
	if (negative)
		*exponent = -*exponent;
	return true;
}

static bool
parse_decimal(const char *p, const char *end, Decimal *decimal)
{
	const char *point;
	const char *last;

	decimal->negative = p < end && *p == '-';
	if (decimal->negative)
		p++;
	last = point = skip_digits(p, end);
	if (point == p || (*p == '0' && point > p + 1))
		return false;
	if (point < end && *point == '.')
		last = skip_digits(point + 1, end);
	if (!parse_exponent(last, end, &decimal->exponent))
		return false;

	while (p < last && (*p == '0' || *p == '.'))
		p++;
	while (p < last && (last[-1] == '0' || last[-1] == '.'))
		last--;
	decimal->digits = p;
	decimal->end = last;
	decimal->exponent += point - p + (p > point);
	if (p == last)
	{
		decimal->negative = false;
		decimal->exponent = 0;
	}
	return true;
}

static uint64
magnitude(const Decimal *decimal)
{
	const char *p = decimal->digits;
	uint64 mantissa = 0;

	if (p == decimal->end)
		return 0;
	if (decimal->exponent <= -EXPONENT_BIAS)
		return 1;
	if (decimal->exponent >= EXPONENT_BIAS)
		return INFINITE_MAGNITUDE - 1;

	for (int i = 0; i < KEY_DIGITS; i++)
	{
		if (p < decimal->end && *p == '.')
			p++;
		mantissa = mantissa * 10 + (p < decimal->end ? *p++ - '0' : 0);
	}
	return (uint64) (decimal->exponent + EXPONENT_BIAS) << EXPONENT_SHIFT |
		   mantissa << 1 | (p < decimal->end);
}

uint64
hnswf_numeric_key(Numeric value)
{
	char *text = DatumGetCString(
		DirectFunctionCall1(numeric_out, NumericGetDatum(value)));
	Decimal decimal;
	uint64 offset;
	uint64 key;

	if (parse_decimal(text, text + strlen(text), &decimal))
		offset = magnitude(&decimal);
	else
		offset = INFINITE_MAGNITUDE + (numeric_is_nan(value) ? 2 : 0);
	key = decimal.negative ? ZERO_KEY - offset : ZERO_KEY + offset;
	pfree(text);
	return key;
}

bool
hnswf_hash_decimal(const char *text, int length, uint64 *hash)
{
	Decimal decimal;
	uint64 digits = 0;

	if (!parse_decimal(text, text + length, &decimal))
		return false;
	for (const char *p = decimal.digits; p < decimal.end; p++)
		if (*p != '.')
			digits = digits * 11 + (*p - '0');
	*hash = hash_bytes_extended((const unsigned char *) &digits, sizeof(digits),
								decimal.exponent * 2 + decimal.negative);
	return true;
}
