/* From samples of a time to a row of the table. */
#include "bench/bench.h"

#include "base/clock.h"
#include "base/numbers.h"
#include "base/ranks.h"

#include <stdlib.h>

enum { LEAST_SAMPLES = 5, HISTOGRAM_BINS = 10 };

/* Past the deadline by so much, fewer samples will do. */
static const double PATIENCE_SECONDS = 10;

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

json_t *statistics_of(double *samples, int count, double nodes, double bytes)
{
    qsort(samples, (size_t)count, sizeof *samples, compare_doubles);
    const double least = samples[0];
    const double most = samples[count - 1];
    const double median = (samples[(count - 1) / 2] + samples[count / 2]) / 2;
    double mean = 0;
    double variance = 0;
    double histogram[HISTOGRAM_BINS] = {0};
    for (int i = 0; i < count; i++)
        mean += samples[i] / count;
    for (int i = 0; i < count; i++) {
        variance += pow(samples[i] - mean, 2) / larger(count - 1, 1);
        histogram[most > least
                      ? smaller((int)((samples[i] - least) / (most - least) * HISTOGRAM_BINS), HISTOGRAM_BINS - 1)
                      : 0]++;
    }
    return json_pack("{si sf sf sf sf sf sf so so}", "samples", count, "min_us", 1e6 * least, "median_us", 1e6 * median,
                     "mean_us", 1e6 * mean, "max_us", 1e6 * most, "stddev_us", 1e6 * sqrt(variance), "ns_per_node",
                     1e9 * median / nodes, "gb_per_s", json_finite(1e-9 * bytes / median), "histogram",
                     json_numbers(HISTOGRAM_BINS, histogram));
}

bool wants_sample(const struct solver *solver, int count, double deadline)
{
    const double late = reduce_over_ranks(solver->comm, MPI_MAX, clock_seconds() - deadline);
    return count == 0 || (count < MOST_SAMPLES && late < (count < LEAST_SAMPLES ? PATIENCE_SECONDS : 0));
}

void add_row(json_t *rows, const json_t *labels, const char *kernel, int64_t nodes, json_t *times)
{
    json_t *row = json_deep_copy(labels);
    json_object_set_new(row, "kernel", json_string(kernel));
    json_object_set_new(row, "nodes", json_integer(nodes));
    json_object_update_new(row, times);
    json_array_append_new(rows, row);
}
