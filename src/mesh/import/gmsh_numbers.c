/* The numbers of a Gmsh file. Its text and binary forms hold the same ones, so one reader serves both. */
#include "mesh/import/gmsh_file.h"

ashlar_status gmsh_integer(struct gmsh_file *file, const char *what, int64_t *value)
{
    if (!file->binary)
        return scan_integer(&file->scanner, what, value);
    int32_t narrow = 0;
    TRY(scan_bytes(&file->scanner, what, sizeof narrow, &narrow));
    *value = narrow;
    return ASHLAR_OK;
}

ashlar_status gmsh_size(struct gmsh_file *file, const char *what, int64_t *value)
{
    return file->binary && file->size_bytes == sizeof *value ? scan_bytes(&file->scanner, what, sizeof *value, value)
                                                             : gmsh_integer(file, what, value);
}

/* The rest of the file must be able to hold the items. A number takes a digit and a blank at the least. */
static ashlar_status check_count(const struct scanner *scanner, const char *items, int64_t count, int numbers_each)
{
    const ptrdiff_t left = scanner->end - scanner->at;
    if (count < 0 || count > left / (2 * numbers_each))
        return SCAN_ERROR(scanner,
                          "the count of %lld %s is more than the remaining %td bytes can hold; the file is truncated "
                          "or damaged, so copy or export it again",
                          (long long)count, items, left);
    return ASHLAR_OK;
}

ashlar_status gmsh_count(struct gmsh_file *file, const char *items, int numbers_each, int64_t *count)
{
    TRY(gmsh_size(file, "a count", count));
    return check_count(&file->scanner, items, *count, numbers_each);
}

ashlar_status gmsh_count_line(struct gmsh_file *file, const char *items, int numbers_each, int64_t *count)
{
    TRY(scan_integer(&file->scanner, "a count", count));
    TRY(check_count(&file->scanner, items, *count, numbers_each));
    scanner_next_line(&file->scanner);
    return ASHLAR_OK;
}

ashlar_status gmsh_dimension(struct gmsh_file *file, int64_t *dimension)
{
    TRY(gmsh_integer(file, "a dimension", dimension));
    if (*dimension < 0 || *dimension > 3)
        return SCAN_ERROR(&file->scanner, "expected a dimension from 0 to 3, but found %lld; export the mesh again",
                          (long long)*dimension);
    return ASHLAR_OK;
}

ashlar_status gmsh_reals(struct gmsh_file *file, int64_t count, double *values)
{
    for (int64_t i = 0; i < count; i++) {
        double unused = 0;
        double *value = values ? &values[i] : &unused;
        TRY(file->binary ? scan_bytes(&file->scanner, "a coordinate", sizeof *value, value)
                         : scan_real(&file->scanner, value));
    }
    return ASHLAR_OK;
}
