/* What `ashlar bench` was asked to time. */
#pragma once

#include "cli/arguments.h"

enum { MOST_CHOICES = 16 };

struct choices {
    int count;
    int values[MOST_CHOICES];
};

/* A size, degree or block size of 0 stands for the case's own. */
struct suite {
    const struct arguments *arguments;
    struct choices cases, sizes, degrees, precisions, variants, block_sizes;
    bool on_cpu, on_gpu;
    double seconds;
};

/* One point of the suite. */
struct setting {
    int built_in, size, degree;
    bool single_precision, on_gpu;
    int variant, block_size;
};

ashlar_status suite_read(const struct arguments *arguments, struct suite *suite);

/* The caller destroys the case, even after a failure. */
ashlar_status suite_case(const struct suite *suite, struct setting setting, ashlar_case **input);

const char *suite_case_name(const struct suite *suite, struct setting setting);

/* Those of --sizes, or else the case's own. */
struct choices suite_sizes(const struct suite *suite, int built_in);
