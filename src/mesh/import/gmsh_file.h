/* What the readers of a Gmsh file's sections share. */
#pragma once

#include "mesh/import/gmsh_elements.h"

struct gmsh_entity {
    int64_t count;
    int64_t *physicals;
    int64_t tag; /* of a partition's entity, the tag of the one that it is part of; or 0 */
};

struct gmsh_file {
    struct scanner scanner;
    struct raw_mesh *raw;
    int version;    /* 2 or 4 */
    bool binary;    /* in the current section */
    int size_bytes; /* of counts and of node and element numbers */

    /* Keys are gmsh_key(). */
    struct key_map physical_names, entity_places;
    int32_t entity_count;
    struct gmsh_entity *entities;
    bool has_physicals[4];

    const struct gmsh_type *placed_type;
    int places[MAX_NODES];
};

/* A tag's sign is an orientation. Each dimension has its own tags. */
static inline int64_t gmsh_key(int64_t dimension, int64_t tag) { return 4 * (tag < 0 ? -tag : tag) + dimension; }

/* Numbers, as text or binary. */
ashlar_status gmsh_integer(struct gmsh_file *file, const char *what, int64_t *value);
ashlar_status gmsh_size(struct gmsh_file *file, const char *what, int64_t *value);
ashlar_status gmsh_count(struct gmsh_file *file, const char *items, int numbers_each, int64_t *count);
ashlar_status gmsh_dimension(struct gmsh_file *file, int64_t *dimension);
ashlar_status gmsh_reals(struct gmsh_file *file, int64_t count, double *values); /* `values` may be NULL */

/* A count that version 2 writes as a line of text, even in a binary file. */
ashlar_status gmsh_count_line(struct gmsh_file *file, const char *items, int numbers_each, int64_t *count);

/* Sections, from the line after their title. */
ashlar_status gmsh_read_nodes(struct gmsh_file *file, bool parametric);
ashlar_status gmsh_read_elements(struct gmsh_file *file);
ashlar_status gmsh_read_periodic(struct gmsh_file *file);
