/* Compares the checkpoints of two runs. */
#include "tests/support/program.h"

#include <hdf5.h>
#include <math.h>
#include <stdlib.h>

struct table {
    double *values;
    hssize_t count;
};

const char *with_state(const char *arguments)
{
    static int runs;
    return format_text("%s --output state_%d", arguments, runs++);
}

static struct table read_table(const json_t *summary, const char *name)
{
    const char *path = json_string_value(json_array_get(json_object_get(summary, "files"), 2));
    cr_assert(path && strstr(path, "checkpoint_"), "the run must be made with_state");
    const hid_t file = H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT);
    const hid_t set = H5Dopen2(file, name, H5P_DEFAULT);
    const hid_t space = H5Dget_space(set);
    struct table table = {.count = H5Sget_simple_extent_npoints(space)};
    cr_assert_gt(table.count, 0, "%s has no %s", path, name);
    table.values = malloc((size_t)table.count * sizeof(double));
    cr_assert(H5Dread(set, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, table.values) >= 0);
    cr_assert(H5Sclose(space) >= 0 && H5Dclose(set) >= 0 && H5Fclose(file) >= 0);
    return table;
}

/* Relative to the largest value, since round-off in the energy reaches the momentum through the pressure. */
static double table_distance(const json_t *a, const json_t *b, const char *name)
{
    const struct table first = read_table(a, name);
    const struct table second = read_table(b, name);
    double distance = first.count == second.count ? 0 : INFINITY;
    double size = 1;
    for (hssize_t i = 0; i < first.count && isfinite(distance); i++) {
        const double difference = fabs(first.values[i] - second.values[i]);
        distance = isnan(difference) ? INFINITY : fmax(distance, difference);
        size = fmax(size, fabs(first.values[i]));
    }
    free(first.values);
    free(second.values);
    return distance / size;
}

double run_distance(const json_t *a, const json_t *b)
{
    return table_distance(a, b, "leaves") > 0 ? INFINITY : fmax(table_distance(a, b, "state"), summary_distance(a, b));
}
