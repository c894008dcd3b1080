#include "case/case.h"

#include "base/hash.h"
#include "base/key_map.h"
#include "base/ranks.h"
#include "base/words.h"
#include "case/sections.h"
#include "case/text_file.h"

#include <stdlib.h>
#include <string.h>

static ashlar_status fill_case(ashlar_case *input, const char *name, const char *text)
{
    TRY(pool_print(&input->pool, &input->path, "%s", name));
    return text_decode(&input->pool, name, text, strlen(text), &input->text);
}

ashlar_status ashlar_case_from_text(const char *name, const char *text, ashlar_case **result)
{
    struct pool pool = {0};
    ashlar_case *input = NULL;
    NEED(result);
    *result = NULL;
    NEED(name);
    NEED(text);
    TRY(ALLOCATE(&pool, input, 1));
    input->pool = pool;
    const ashlar_status status = fill_case(input, name, text);
    if (status == ASHLAR_OK)
        *result = input;
    else
        ashlar_case_destroy(input);
    return status;
}

ashlar_status ashlar_case_read(MPI_Comm comm, const char *path, ashlar_case **result)
{
    struct pool scratch = {0};
    char *text = NULL;
    NEED(result);
    *result = NULL;
    NEED(path);
    TRY(check_communicator(comm));
    ashlar_status status = text_file_read(&scratch, comm, path, &text);
    if (status == ASHLAR_OK)
        status = agree(comm, ashlar_case_from_text(path, text, result));
    pool_free(&scratch);
    return status;
}

void ashlar_case_destroy(ashlar_case *input)
{
    if (input)
        pool_free(&input->pool);
}

ashlar_status ashlar_case_set(ashlar_case *input, const char *assignment)
{
    NEED(input);
    NEED(assignment);
    TRY(EXTEND(&input->pool, input->overrides, input->override_count));
    TRY(text_decode(&input->pool, "--set", assignment, strlen(assignment), &input->overrides[input->override_count]));
    input->override_count++;
    return ASHLAR_OK;
}

void ashlar_case_set_initial(ashlar_case *input, ashlar_state_function *function, void *context)
{
    if (!input)
        return;
    input->options.initial = function;
    input->options.initial_context = context;
}

static ashlar_status set_path(ashlar_case *input, const char *name, const char *value, const char **path)
{
    char *copy = NULL;
    if (!value[0])
        return BAD_INPUT(NULL, "the option '%s' needs a path", name);
    if (strcmp(value, "none") != 0)
        TRY(pool_print(&input->pool, &copy, "%s", value));
    *path = copy;
    return ASHLAR_OK;
}

static ashlar_status set_extra_levels(const char *value, int *levels)
{
    char *end = NULL;
    const long count = strtol(value, &end, 10);
    if (end == value || *end || count < 0 || count > MAX_LEVEL_3D)
        return BAD_INPUT(NULL, "extra_levels is '%.40s'; it must be from 0 to %d", value, MAX_LEVEL_3D);
    *levels = (int)count;
    return ASHLAR_OK;
}

ashlar_status ashlar_case_option(ashlar_case *input, const char *name, const char *value)
{
    enum { BACKEND, PRECISION, OUTPUT, RESTART, OVERWRITE, ERRORS, EXTRA_LEVELS };
    NEED(input);
    NEED(name);
    NEED(value);
    struct run_options *options = &input->options;
    int option = 0;
    int choice = 0;
    TRY(words_choose(NULL, "option",
                     WORDS("backend", "precision", "output", "restart", "overwrite", "errors", "extra_levels"), name,
                     &option));
    switch (option) {
    case BACKEND:
        TRY(words_choose(NULL, name, WORDS("auto", "cpu", "cuda"), value, &choice));
        options->backend = choice;
        return ASHLAR_OK;
    case PRECISION:
        TRY(words_choose(NULL, name, WORDS("double", "single"), value, &choice));
        options->single_precision = choice == 1;
        return ASHLAR_OK;
    case OUTPUT:
        return set_path(input, name, value, &options->output);
    case RESTART:
        return set_path(input, name, value, &options->restart);
    case OVERWRITE:
        return words_switch(NULL, "answer", value, &options->overwrite);
    case ERRORS:
        return words_switch(NULL, "answer", value, &options->errors);
    default:
        options->fixed_mesh = true;
        return set_extra_levels(value, &options->extra_levels);
    }
}

ashlar_status case_check_same(MPI_Comm comm, const ashlar_case *input)
{
    uint64_t hash = hash_word((uint64_t)key_of_name(input->text), input->options.single_precision);
    for (int i = 0; i < input->override_count; i++)
        hash += (uint64_t)key_of_name(input->overrides[i]);
    uint64_t first = hash;
    MPI_Bcast(&first, 1, MPI_UINT64_T, 0, comm);
    return agree(comm, hash == first ? ASHLAR_OK
                                     : BAD_INPUT(input->path,
                                                 "rank %d has another case or precision than rank 0; "
                                                 "every rank must make the same",
                                                 rank_of(comm)));
}

static ashlar_status keep(struct pool *pool, const char **text)
{
    char *copy = NULL;
    if (*text)
        TRY(pool_print(pool, &copy, "%s", *text));
    *text = copy;
    return ASHLAR_OK;
}

ashlar_status case_open(const ashlar_case *input, struct pool *pool, struct ini *ini, struct config *config)
{
    *config = (struct config){.options = input->options};
    TRY(keep(pool, &config->options.output));
    TRY(keep(pool, &config->options.restart));

    const char *path = input->path;
    char *text = NULL;
    TRY(keep(pool, &path));
    TRY(pool_print(pool, &text, "%s", input->text));
    TRY(ini_parse(ini, pool, path, text));
    for (int i = 0; i < input->override_count; i++)
        TRY(ini_override(ini, input->overrides[i]));
    return config_begin(ini, config);
}
