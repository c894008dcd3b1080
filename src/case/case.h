/* A case as the user gave it: the file's text, overrides and options. */
#pragma once

#include "case/config.h"
#include "case/ini.h"

struct ashlar_case {
    struct pool pool;
    char *path, *text;
    int override_count;
    char **overrides;
    struct run_options options;
};

/* Collective. */
ashlar_status case_check_same(MPI_Comm comm, const ashlar_case *input);

/* Applies the overrides, and goes as far as config_begin. The results refer to the pool alone, and not to the case. */
ashlar_status case_open(const ashlar_case *input, struct pool *pool, struct ini *ini, struct config *config);
