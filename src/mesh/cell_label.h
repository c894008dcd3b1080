/* What messages call an element of a mesh file. */
#pragma once

#include "base/error.h"

#include <limits.h>
#include <stdio.h>

struct cell_label {
    int64_t number;
    int64_t line; /* or 0 */
};

struct origin {
    char text[PATH_MAX + 64];
};

static inline struct origin cell_origin(const char *path, struct cell_label label)
{
    struct origin origin;
    snprintf(origin.text, sizeof origin.text, "%s%s%.0lld: element %lld", path, label.line > 0 ? ":" : "",
             (long long)label.line, (long long)label.number);
    return origin;
}

#define CELL_ERROR(path, label, ...) BAD_INPUT(cell_origin(path, label).text, __VA_ARGS__)
