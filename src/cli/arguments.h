/* The command line. */
#pragma once

#include "base/pool.h"

enum command { RUN, CHECK, CONVERGE, BENCH, EXAMPLES, KEYS, INFO, HELP, VERSION };

enum option {
    OPTION_SET,
    OPTION_BACKEND,
    OPTION_PRECISION,
    OPTION_OUTPUT,
    OPTION_OVERWRITE,
    OPTION_RESTART,
    OPTION_WALL_TIME,
    OPTION_JSON,
    OPTION_QUIET,
    OPTION_LEVELS,
    OPTION_CASES,
    OPTION_SIZES,
    OPTION_DEGREES,
    OPTION_VARIANTS,
    OPTION_ELEMENT_KERNELS,
    OPTION_BLOCK_SIZES,
    OPTION_SECONDS,
    OPTION_COMPARE,
    OPTION_COUNT
};

struct arguments {
    enum command command;
    const char *operand;              /* the case file */
    const char *values[OPTION_COUNT]; /* NULL if not given; "yes" for a switch */
    int override_count;
    const char **overrides;
};

ashlar_status arguments_parse(struct pool *pool, int count, char **words, struct arguments *arguments);

/* Collective. */
ashlar_status arguments_check_same(const struct arguments *arguments);

/* Leaves the result alone if the option was not given. */
ashlar_status arguments_integer(const struct arguments *arguments, enum option option, int least, int most,
                                int *result);

const char *option_name(enum option option);

ashlar_status command_help(const struct arguments *arguments);
