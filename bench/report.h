/* Sets the benchmarks' rows beside each other and prints them. */
#pragma once

#include "base/json.h"

/* The processor, the GPU and the build. */
json_t *describe_hardware(void);

/* Adds the speed-ups to the rows from `first` on, and prints those rows. `saved` holds an earlier run's, or is NULL. */
void report_rows(json_t *rows, size_t first, const json_t *saved);
