/* JSON as Ashlar writes it: 17 significant digits, and null for a number that is not finite. */
#pragma once

#include "base/error.h"

#include <inttypes.h>
#include <jansson.h>
#include <math.h>

enum { JSON_STYLE = JSON_INDENT(2) | JSON_REAL_PRECISION(17) };

static inline json_t *json_finite(double value) { return isfinite(value) ? json_real(value) : json_null(); }

/* The inverse of json_finite. */
static inline double json_as_double(const json_t *value)
{
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static inline const char *text_at(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static inline double number_at(const json_t *object, const char *key)
{
    return json_as_double(json_object_get(object, key));
}

static inline double entry_at(const json_t *object, const char *key, size_t index)
{
    return json_as_double(json_array_get(json_object_get(object, key), index));
}

static inline json_t *json_hash(uint64_t hash) { return json_sprintf("%016" PRIx64, hash); }

json_t *json_numbers(int count, const double *values);

/* From a list that ends with NULL. */
json_t *json_words(const char *const *words);

/* Bytes that are not UTF-8, as in a path, are marked as text_decode does. */
json_t *json_text(const char *text);

PRINTF_LIKE(2) void add_warning(json_t *warnings, const char *format, ...);

/* Releases the value. The caller frees the text with free(). */
ashlar_status json_finish(json_t *value, char **text);
