/* Continues from a checkpoint that is known to be whole. */
#include "io/checkpoint.h"

#include "base/numbers.h"
#include "basis/tensor.h"

#include <stdlib.h>
#include <string.h>

#define ADVICE "; a restart keeps the equations and the mesh"

static ashlar_status refuse_key(const struct checkpoint *checkpoint, const char *key, const json_t *stored,
                                const json_t *given)
{
    char was[200] = "";
    char is[200] = "";
    json_dumpb(stored, was, sizeof was - 1, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    json_dumpb(given, is, sizeof is - 1, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    return BAD_INPUT(checkpoint->path.text, "%s is %s in the checkpoint, but %s in the case" ADVICE, key, was, is);
}

/* Curved elements inherit their shapes from the base level. */
static ashlar_status match_base_level(const struct checkpoint *checkpoint, struct config *config)
{
    const int stored_base = (int)json_integer_value(json_object_get(checkpoint->header, "base_level"));
    if (is_curved(&config->mesh) && config->mesh.base_level < stored_base)
        return BAD_INPUT(checkpoint->path.text,
                         "adapt.base_level is %d, but the checkpoint's curved mesh has the shapes of level %d" ADVICE,
                         config->mesh.base_level, stored_base);
    config->mesh.base_level = smaller(config->mesh.base_level, stored_base);
    return ASHLAR_OK;
}

ashlar_status checkpoint_match_case(const struct checkpoint *checkpoint, struct config *config)
{
    config->mesh.moved = checkpoint->moved_shapes > 0;

    /* The trees keep their shapes, even if the scheme's degree changes. */
    if (config->mesh.geometry_follows_degree)
        config->mesh.geometry_degree = checkpoint->geometry_degree;

    json_auto_t *identity = checkpoint_identity(config);
    json_t *stored = json_object_get(checkpoint->header, "identity");
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (stored, key, value)
        if (!json_equal(value, json_object_get(identity, key)))
            return refuse_key(checkpoint, key, value, json_object_get(identity, key));
    if (checkpoint->dimension != config->mesh.dimension || checkpoint->variables != config->equations->variables)
        return BAD_INPUT(checkpoint->path.text, "the checkpoint has other variables than the case" ADVICE);
    return match_base_level(checkpoint, config);
}

/* Takes fields of one element each from the checkpoint's degree to the mesh's. */
static void interpolate_fields(const struct checkpoint *checkpoint, const struct mesh *mesh, int64_t fields,
                               const double *stored, double *result)
{
    const int points = checkpoint->degree + 1;
    double nodes[MAX_POINTS];
    double weights[MAX_POINTS];
    double matrix[MAX_POINTS * MAX_POINTS];
    lobatto_rule(points, nodes, weights);
    interpolation_matrix(points, nodes, mesh->basis.points, mesh->basis.nodes, matrix);
    if (points == mesh->basis.points)
        memcpy(result, stored, fields * mesh->nodes * sizeof *result);
    for (int64_t f = 0; points != mesh->basis.points && f < fields; f++)
        tensor_apply(mesh->dimension, mesh->basis.points, points, (const double *const[]){matrix, matrix, matrix},
                     &stored[f * integer_power(points, mesh->dimension)], &result[f * mesh->nodes]);
}

struct forest_reader {
    const struct checkpoint *checkpoint;
    const struct mesh *mesh;
    int64_t first_tree;
    struct leaf *leaves;
    double *shapes;
};

/* Another machine's sine may differ in the last bits. */
static ashlar_status compare_trees(int64_t first, int32_t count, void *const *buffers, void *context)
{
    const struct forest_reader *reader = context;
    const struct trees *trees = &reader->mesh->trees;
    const int size = trees->dimension * integer_power(trees->degree + 1, trees->dimension);
    const int links = 2 * trees->dimension * 3;
    for (int32_t i = 0; i < count; i++) {
        int32_t faces[MAX_FACES * 3];
        double coordinates[3 * MAX_NODES];
        checkpoint_describe_trees(trees, reader->first_tree + first + i, 1, faces, coordinates);
        double extent = 0;
        double distance = 0;
        for (int k = 0; k < size; k++) {
            extent = fmax(extent, fabs(coordinates[k]));
            distance = fmax(distance, fabs(coordinates[k] - ((const double *)buffers[1])[i * size + k]));
        }
        if (distance > 1e-12 * extent ||
            memcmp(faces, (const int32_t *)buffers[0] + i * links, links * sizeof *faces) != 0)
            return BAD_INPUT(reader->checkpoint->path.text,
                             "the mesh has another shape in the checkpoint than the case's %s give it" ADVICE,
                             trees->labels ? "mesh.file and mesh.periodic" : "mesh.map_x, map_y and map_z");
    }
    return ASHLAR_OK;
}

static ashlar_status take_leaves(int64_t first, int32_t count, void *const *buffers, void *context)
{
    const struct forest_reader *reader = context;
    const struct leaf *leaves = memcpy(&reader->leaves[first], buffers[0], count * sizeof *leaves);
    for (const struct leaf *leaf = leaves; leaf < leaves + count; leaf++) {
        bool valid = leaf->tree >= 0 && leaf->tree < reader->mesh->trees.count &&
                     leaf->level >= reader->mesh->geometry->base_level &&
                     leaf->level <= deepest_level(reader->mesh->dimension);
        for (int k = 0; k < 3 && valid; k++)
            valid = leaf->at[k] >= 0 && leaf->at[k] >> leaf->level == 0;
        if (!valid)
            return BAD_INPUT(reader->checkpoint->path.text, "the checkpoint has an element that this mesh cannot have");
    }
    return ASHLAR_OK;
}

static ashlar_status take_shapes(int64_t first, int32_t count, void *const *buffers, void *context)
{
    const struct forest_reader *reader = context;
    const struct mesh *mesh = reader->mesh;
    interpolate_fields(reader->checkpoint, mesh, (int64_t)count * mesh->dimension, buffers[0],
                       &reader->shapes[first * mesh->dimension * mesh->nodes]);
    return ASHLAR_OK;
}

/* Every rank reads them all. */
static void restore_moved_shapes(struct h5_file *file, struct mesh *mesh, struct forest_reader *reader)
{
    const int64_t count = mesh_base_elements(mesh);
    const struct h5_column column = checkpoint_shape_column(mesh->dimension, reader->checkpoint->degree);
    if (h5_agree(file, ALLOCATE(&mesh->moved_pool, reader->shapes, count * mesh->dimension * mesh->nodes)))
        h5_transfer_table(file, 1, &column, (struct h5_share){0, count, count}, take_shapes, reader);
    geometry_move(mesh->geometry, reader->shapes);
}

ashlar_status checkpoint_restore_forest(const struct checkpoint *checkpoint, struct mesh *mesh)
{
    if (checkpoint->trees != mesh->trees.count)
        return BAD_INPUT(checkpoint->path.text, "the checkpoint's mesh has %lld cells, and mesh.file has %d" ADVICE,
                         (long long)checkpoint->trees, mesh->trees.count);
    TRY(mesh_check_size(mesh, checkpoint->path.text, (double)checkpoint->elements));
    struct h5_column trees[TREE_COLUMNS];
    struct h5_column elements[ELEMENT_COLUMNS];
    checkpoint_tree_columns(mesh->dimension, mesh->trees.degree, trees);
    checkpoint_element_columns(mesh->dimension, checkpoint->degree, checkpoint->variables, elements);
    const struct h5_share tree_share = h5_even_share(mesh->comm, mesh->trees.count);
    const struct h5_share share = h5_even_share(mesh->comm, checkpoint->elements);
    struct forest_reader reader = {checkpoint, mesh, tree_share.first, NULL, NULL};
    SCRATCH(scratch);
    struct h5_file file;

    h5_open(&file, mesh->comm, checkpoint->path.text);
    h5_transfer_table(&file, TREE_COLUMNS, trees, tree_share, compare_trees, &reader);
    json_auto_t *first_forest = json_hash(mesh->first_forest);
    if (file.status == ASHLAR_OK && !json_equal(first_forest, json_object_get(checkpoint->header, "first_forest")))
        h5_agree(&file, BAD_INPUT(checkpoint->path.text,
                                  "the case's [refine] sections give another mesh than the checkpoint's did" ADVICE));
    if (file.status == ASHLAR_OK && h5_agree(&file, ALLOCATE(scratch, reader.leaves, share.count)))
        h5_transfer_table(&file, 1, elements, share, take_leaves, &reader);
    if (file.status == ASHLAR_OK && mesh->config->moved)
        restore_moved_shapes(&file, mesh, &reader);

    TRY(h5_close(&file));
    return mesh->forest->methods->replace(mesh->forest, (int32_t)share.count, reader.leaves);
}

struct field_reader {
    const struct checkpoint *checkpoint;
    struct solver *solver;
    int field;
};

static ashlar_status take_field(int64_t first, int32_t count, void *const *buffers, void *context)
{
    const struct field_reader *reader = context;
    const struct mesh *mesh = &reader->solver->mesh;
    const int64_t fields = (int64_t)count * reader->solver->fields[reader->field].width;
    SCRATCH(scratch);
    double *values = NULL;
    TRY(ALLOCATE(scratch, values, fields * mesh->nodes));
    interpolate_fields(reader->checkpoint, mesh, fields, buffers[0], values);
    return solver_write(reader->solver, reader->field, (struct range){(int32_t)first, count}, values);
}

ashlar_status checkpoint_restore_state(const struct checkpoint *checkpoint, struct solver *solver)
{
    const struct mesh *mesh = &solver->mesh;
    struct field_reader reader = {.checkpoint = checkpoint, .solver = solver, .field = FIELD_STATE};
    solver->time = checkpoint->time;
    solver->steps = checkpoint->steps;
    for (int v = 0; v < checkpoint->variables; v++)
        solver->totals_start[v] = entry_at(checkpoint->header, "totals_start", (size_t)v);
    solver_restore_record(solver, json_object_get(checkpoint->header, "steps"));

    struct h5_column columns[ELEMENT_COLUMNS];
    checkpoint_element_columns(mesh->dimension, checkpoint->degree, checkpoint->variables, columns);
    struct h5_file file;
    h5_open(&file, mesh->comm, checkpoint->path.text);
    h5_transfer_table(&file, 1, &columns[1], element_share(mesh), take_field, &reader);
    for (reader.field = FIRST_ADDED_FIELD; reader.field < solver->field_count; reader.field++) {
        const struct field *field = &solver->fields[reader.field];
        struct path dataset;
        const struct h5_column column =
            checkpoint_field_column(mesh->dimension, checkpoint->degree, field->name, field->width, &dataset);
        if (json_object_get(json_object_get(checkpoint->header, "fields"), field->name))
            h5_transfer_table(&file, 1, &column, element_share(mesh), take_field, &reader);
    }
    return h5_close(&file);
}
