/* The file of --json. */
#include "cli/json_file.h"

#include "base/ranks.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static ashlar_status try_json_file(const char *path)
{
    struct stat found;
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s", path);
    const bool exists = stat(path, &found) == 0;
    if (exists && S_ISDIR(found.st_mode))
        return FAIL(ASHLAR_SYSTEM_ERROR, "%s: --json needs a file, and this is a folder", path);
    if (access(exists ? path : dirname(folder), W_OK) != 0)
        return FAIL(ASHLAR_SYSTEM_ERROR, "%s: cannot write it: %s", path, strerror(errno));
    return ASHLAR_OK;
}

ashlar_status check_json_file(const struct arguments *arguments)
{
    const char *path = arguments->values[OPTION_JSON];
    return agree(MPI_COMM_WORLD, path && rank_of(MPI_COMM_WORLD) == 0 ? try_json_file(path) : ASHLAR_OK);
}

static ashlar_status dump_json(const char *path, const json_t *value)
{
    FILE *file = fopen(path, "w");
    bool written = file && json_dumpf(value, file, JSON_STYLE) == 0 && fputc('\n', file) != EOF;
    written &= file && fclose(file) == 0;
    return written ? ASHLAR_OK : FAIL(ASHLAR_SYSTEM_ERROR, "%s: cannot write it: %s", path, strerror(errno));
}

ashlar_status write_json_file(const struct arguments *arguments, const json_t *value)
{
    const char *path = arguments->values[OPTION_JSON];
    return agree(MPI_COMM_WORLD, path && rank_of(MPI_COMM_WORLD) == 0 ? dump_json(path, value) : ASHLAR_OK);
}
