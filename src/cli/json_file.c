/* The file of --json. */
#include "cli/json_file.h"

#include "base/files.h"
#include "base/ranks.h"
#include "base/results.h"
#include "base/words.h"

#include <libgen.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* /dev/stdout may lead to a log. */
static bool is_standard_output(const char *path) { return same_file(path, "/dev/stdout"); }

/* The result of each command has one of these pairs of keys. */
static bool is_earlier_result(const char *path)
{
    json_auto_t *value = json_load_file(path, 0, NULL);
    bool found = false;
    for (const char *const *pair = WORDS("status", "checksum", "case", "volume_flux", "runs", "l2_orders", "hardware",
                                         "rows", "version", "gpu_backend");
         *pair; pair += 2)
        found |= json_object_get(value, pair[0]) && json_object_get(value, pair[1]);
    return found;
}

static ashlar_status try_harmless(const char *path)
{
    struct stat found;
    const enum result_kind kind = result_of(file_name_of(path)).kind;
    if (kind != NO_RESULT && kind != RESULT_SUMMARY)
        return BAD_INPUT(path, "--json would overwrite one of a run's own files; give it another name");
    if (stat(path, &found) == 0 && S_ISREG(found.st_mode) && found.st_size > 0 && !is_standard_output(path) &&
        !is_earlier_result(path))
        return BAD_INPUT(
            path, "--json would overwrite this file, which is not an earlier result of --json; give it another name");
    return ASHLAR_OK;
}

static ashlar_status try_json_file(const char *path)
{
    TRY(try_harmless(path));
    struct stat found;
    struct path copy = path_join("", path);
    const bool exists = stat(path, &found) == 0;
    if (exists && S_ISDIR(found.st_mode))
        return FAIL(ASHLAR_SYSTEM_ERROR, "%s: --json needs a file, and this is a folder", path);
    return access(exists ? path : dirname(copy.text), W_OK) == 0 ? ASHLAR_OK : cannot_write(path);
}

ashlar_status check_json_file(const struct arguments *arguments, bool folders_exist)
{
    const char *path = arguments->values[OPTION_JSON];
    return ON_FIRST_RANK(MPI_COMM_WORLD, !path ? ASHLAR_OK : folders_exist ? try_json_file(path) : try_harmless(path));
}

static ashlar_status dump_json(const char *path, const json_t *value)
{
    TRY(try_harmless(path));
    FILE *file = is_standard_output(path) ? stdout : fopen(path, "w");
    bool written = file && json_dumpf(value, file, JSON_STYLE) == 0 && fputc('\n', file) != EOF;
    written &= file && (file == stdout ? fflush(file) : fclose(file)) == 0;
    return written ? ASHLAR_OK : cannot_write(path);
}

ashlar_status write_json_file(const struct arguments *arguments, const json_t *value)
{
    const char *path = arguments->values[OPTION_JSON];
    return ON_FIRST_RANK(MPI_COMM_WORLD, path ? dump_json(path, value) : ASHLAR_OK);
}
