/* A case as the user gave it: the file's text, overrides and options. */
#pragma once

#include "case/config.h"
#include "case/ini.h"

struct ashlar_case {
    struct pool pool;
    char *path, *text;
    const char *full_path; /* of the file that it was read from, or NULL */
    int override_count;
    char **overrides;
    struct run_options options;

    /* The checkpoint that it was taken from, if `path` is not NULL. */
    struct {
        const char *path, *run_id;
        int64_t steps;
    } source;
};

/* Collective. */
ashlar_status case_check_same(MPI_Comm comm, const ashlar_case *input);

/* Applies the overrides, and goes as far as config_begin. The results refer to the pool alone, and not to the case. */
ashlar_status case_open(const ashlar_case *input, struct pool *pool, struct ini *ini, struct config *config);
