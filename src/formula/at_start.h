#pragma once

#include "formula/expression.h"

/* The term with 0 for the time. */
ashlar_status expression_at_start(struct expressions *graph, int term, int *result);
