#include "io/checkpoint.h"

#include "base/file_bytes.h"

#include <stdlib.h>
#include <string.h>

enum { TREES, ELEMENTS, SHAPES, SPLITS, FIELDS, TABLES = FIELDS + MOST_FIELDS };

struct writer {
    struct solver *solver;
    json_t *run_id, *frames;
    struct h5_column trees[TREE_COLUMNS], elements[ELEMENT_COLUMNS], shapes, splits;
    struct h5_share tree_share, shape_share, split_share;
    int field;                            /* the one being written */
    struct h5_column fields[MOST_FIELDS]; /* nameless, unless it is stored beside the state */
    uint64_t checksums[TABLES];
};

static ashlar_status fill_trees(int64_t first, int32_t count, void *const *buffers, void *context)
{
    struct writer *writer = context;
    first += writer->tree_share.first;
    checkpoint_describe_trees(&writer->solver->mesh.trees, first, count, buffers[0], buffers[1]);
    writer->checksums[TREES] += checkpoint_hash_chunk(TREE_COLUMNS, writer->trees, first, count, buffers);
    return ASHLAR_OK;
}

static ashlar_status fill_elements(int64_t first, int32_t count, void *const *buffers, void *context)
{
    _Static_assert(sizeof(struct leaf) == LEAF_NUMBERS * sizeof(int32_t), "a leaf is stored as it is");
    struct writer *writer = context;
    const struct leaves *leaves = &writer->solver->mesh.leaves;
    memcpy(buffers[0], &leaves->list[first], count * sizeof(struct leaf));
    TRY(solver_read(writer->solver, FIELD_STATE, (struct range){(int32_t)first, count}, buffers[1]));
    writer->checksums[ELEMENTS] +=
        checkpoint_hash_chunk(ELEMENT_COLUMNS, writer->elements, leaves->first_local + first, count, buffers);
    return ASHLAR_OK;
}

static ashlar_status fill_shapes(int64_t first, int32_t count, void *const *buffers, void *context)
{
    struct writer *writer = context;
    const struct mesh *mesh = &writer->solver->mesh;
    const size_t size = (size_t)mesh->dimension * mesh->nodes;
    first += writer->shape_share.first;
    memcpy(buffers[0], &mesh->geometry->moved[first * size], count * size * sizeof(double));
    writer->checksums[SHAPES] += checkpoint_hash_chunk(1, &writer->shapes, first, count, buffers);
    return ASHLAR_OK;
}

static ashlar_status fill_splits(int64_t first, int32_t count, void *const *buffers, void *context)
{
    struct writer *writer = context;
    first += writer->split_share.first;
    memcpy(buffers[0], &writer->solver->mesh.splits.list[first], count * sizeof(struct split));
    writer->checksums[SPLITS] += checkpoint_hash_chunk(1, &writer->splits, first, count, buffers);
    return ASHLAR_OK;
}

static ashlar_status fill_field(int64_t first, int32_t count, void *const *buffers, void *context)
{
    struct writer *writer = context;
    TRY(solver_read(writer->solver, writer->field, (struct range){(int32_t)first, count}, buffers[0]));
    writer->checksums[FIELDS + writer->field] += checkpoint_hash_chunk(
        1, &writer->fields[writer->field], writer->solver->mesh.leaves.first_local + first, count, buffers);
    return ASHLAR_OK;
}

static json_t *fields_of(const struct writer *writer)
{
    json_t *fields = NULL;
    for (int field = 0; field < MOST_FIELDS; field++) {
        if (!writer->fields[field].name)
            continue;
        fields = fields ? fields : json_object();
        json_object_set_new(fields, writer->solver->fields[field].name,
                            json_pack("{si so}", "width", writer->solver->fields[field].width, "checksum",
                                      json_hash(writer->checksums[FIELDS + field])));
    }
    return fields;
}

static json_t *real_path_of(const char *path)
{
    char real[PATH_MAX];
    return path && realpath(path, real) ? json_text(real) : NULL;
}

static json_t *header_of(const struct writer *writer)
{
    const struct solver *solver = writer->solver;
    const struct config *config = &solver->config;
    const struct mesh *mesh = &solver->mesh;
    const bool moved = config->mesh.moved;
    json_t *header = json_pack(
        "{ss ss si si si so sI sI so so sO so so so* so* sO so* so* so* so}", "program_version", ashlar_version(),
        "precision", config->options.single_precision ? "single" : "double", "dimension", mesh->dimension, "degree",
        config->degree, "base_level", config->mesh.base_level, "variables",
        json_words(config->equations->conserved_names), "trees", (json_int_t)mesh->trees.count, "elements",
        (json_int_t)mesh->global_elements, "identity", checkpoint_identity(config), "totals_start",
        json_numbers(config->equations->variables, solver->totals_start), "frames", writer->frames, "trees_checksum",
        json_hash(writer->checksums[TREES]), "elements_checksum", json_hash(writer->checksums[ELEMENTS]),
        "moved_shapes", moved ? json_integer(writer->shape_share.total) : NULL, "moved_shapes_checksum",
        moved ? json_hash(writer->checksums[SHAPES]) : NULL, "run", writer->run_id, "case_file",
        real_path_of(config->path), "folder", real_path_of(config->options.output), "fields", fields_of(writer),
        "steps", solver_describe_record(solver));
    json_object_update_new(header, json_pack("{si sb si so}", "shape_level", config->mesh.shape_level, "exact_volumes",
                                             config->mesh.exact_volumes, "splits", mesh->splits.count,
                                             "splits_checksum", json_hash(writer->checksums[SPLITS])));
    return header;
}

static void write_header(struct h5_file *file, const struct writer *writer)
{
    const struct solver *solver = writer->solver;
    const char *case_text = solver->config.text;
    SCRATCH(scratch);
    char *own = NULL;
    h5_agree(file, json_finish(header_of(writer), &own));
    const char *header = own; /* the first rank knows the run and its paths */
    if (file->status == ASHLAR_OK && h5_agree(file, share_text(scratch, file->comm, &header))) {
        const uint64_t checksum = checkpoint_hash_header(solver->time, solver->steps, header, case_text);
        h5_put_array(file, "header", H5T_NATIVE_UCHAR, (int)strlen(header), header);
        h5_put_array(file, "case", H5T_NATIVE_UCHAR, (int)strlen(case_text), case_text);
        h5_put_label(file, "format", "Ashlar checkpoint");
        h5_put_attribute(file, "format_version", H5T_NATIVE_INT, 0, &(int){NEWEST_FORMAT});
        h5_put_attribute(file, "time", H5T_NATIVE_DOUBLE, 0, &solver->time);
        h5_put_attribute(file, "step", H5T_NATIVE_INT64, 0, &solver->steps);
        h5_put_attribute(file, "header_checksum", H5T_NATIVE_UINT64, 0, &checksum);
    }
    free(own);
}

ashlar_status checkpoint_write(struct solver *solver, json_t *run_id, json_t *frames, const char *path,
                               enum earlier_file earlier)
{
    const struct config *config = &solver->config;
    const struct mesh *mesh = &solver->mesh;
    struct writer writer = {
        .solver = solver,
        .run_id = run_id,
        .frames = frames,
        .shapes = checkpoint_shape_column(mesh->dimension, config->degree),
        .splits = checkpoint_split_column(),
        .split_share = h5_even_share(solver->comm, mesh->splits.count),
        .tree_share = h5_even_share(solver->comm, mesh->trees.count),
        .shape_share = h5_even_share(solver->comm, config->mesh.moved ? mesh_base_elements(mesh) : 0),
    };
    checkpoint_tree_columns(mesh->dimension, mesh->trees.degree, writer.trees);
    checkpoint_element_columns(mesh->dimension, config->degree, config->equations->variables, writer.elements);
    double bytes = h5_table_bytes(TREE_COLUMNS, writer.trees, mesh->trees.count) +
                   h5_table_bytes(ELEMENT_COLUMNS, writer.elements, mesh->global_elements) +
                   h5_table_bytes(1, &writer.shapes, writer.shape_share.total) +
                   h5_table_bytes(1, &writer.splits, mesh->splits.count) + (double)strlen(config->text);
    struct path datasets[MOST_FIELDS];
    for (int i = FIRST_ADDED_FIELD; i < solver->field_count; i++)
        if (solver->fields[i].stored) {
            writer.fields[i] = checkpoint_field_column(mesh->dimension, config->degree, solver->fields[i].name,
                                                       solver->fields[i].width, &datasets[i]);
            bytes += h5_table_bytes(1, &writer.fields[i], mesh->global_elements);
        }

    struct h5_file file;
    h5_create(&file, solver->comm, path, bytes, earlier);
    h5_transfer_table(&file, TREE_COLUMNS, writer.trees, writer.tree_share, fill_trees, &writer);
    h5_transfer_table(&file, ELEMENT_COLUMNS, writer.elements, element_share(mesh), fill_elements, &writer);
    for (; writer.field < solver->field_count; writer.field++)
        if (writer.fields[writer.field].name)
            h5_transfer_table(&file, 1, &writer.fields[writer.field], element_share(mesh), fill_field, &writer);
    if (config->mesh.moved)
        h5_transfer_table(&file, 1, &writer.shapes, writer.shape_share, fill_shapes, &writer);
    if (mesh->splits.count > 0)
        h5_transfer_table(&file, 1, &writer.splits, writer.split_share, fill_splits, &writer);
    MPI_Allreduce(MPI_IN_PLACE, writer.checksums, TABLES, MPI_UINT64_T, MPI_SUM, solver->comm);
    write_header(&file, &writer);
    return h5_close(&file);
}
