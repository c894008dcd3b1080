#include "io/checkpoint.h"

#include <stdlib.h>
#include <string.h>

struct writer {
    ashlar_simulation *simulation;
    struct h5_column trees[TREE_COLUMNS], elements[ELEMENT_COLUMNS];
    struct h5_share tree_share;
    uint64_t checksums[2];
};

static ashlar_status fill_trees(int64_t first, int32_t count, void *const *buffers, void *context)
{
    struct writer *writer = context;
    first += writer->tree_share.first;
    checkpoint_describe_trees(&writer->simulation->mesh.trees, first, count, buffers[0], buffers[1]);
    writer->checksums[0] += checkpoint_hash_chunk(TREE_COLUMNS, writer->trees, first, count, buffers);
    return ASHLAR_OK;
}

static ashlar_status fill_elements(int64_t first, int32_t count, void *const *buffers, void *context)
{
    _Static_assert(sizeof(struct leaf) == LEAF_NUMBERS * sizeof(int32_t), "a leaf is stored as it is");
    struct writer *writer = context;
    const struct leaves *leaves = &writer->simulation->mesh.leaves;
    struct backend *backend = writer->simulation->backend;
    memcpy(buffers[0], &leaves->list[first], count * sizeof(struct leaf));
    TRY(backend->methods->read(backend, FIELD_STATE, (struct range){(int32_t)first, count}, buffers[1]));
    writer->checksums[1] +=
        checkpoint_hash_chunk(ELEMENT_COLUMNS, writer->elements, leaves->first_local + first, count, buffers);
    return ASHLAR_OK;
}

static json_t *header_of(const struct writer *writer)
{
    const ashlar_simulation *simulation = writer->simulation;
    const struct config *config = &simulation->config;
    const struct mesh *mesh = &simulation->mesh;
    return json_pack(
        "{ss ss si si si so sI sI so so so sO so so}", "program_version", ashlar_version(), "precision",
        config->options.single_precision ? "single" : "double", "dimension", mesh->dimension, "degree", config->degree,
        "base_level", config->mesh.base_level, "variables", json_words(config->equations->conserved_names), "trees",
        (json_int_t)mesh->trees.count, "elements", (json_int_t)mesh->global_elements, "identity",
        checkpoint_identity(config), "first_forest", json_hash(mesh->first_forest), "totals_start",
        json_numbers(config->equations->variables, simulation->totals_start), "frames", simulation->output.frames,
        "trees_checksum", json_hash(writer->checksums[0]), "elements_checksum", json_hash(writer->checksums[1]));
}

static void write_header(struct h5_file *file, const struct writer *writer)
{
    const ashlar_simulation *simulation = writer->simulation;
    const char *case_text = simulation->config.text;
    char *header = NULL;
    if (file->status == ASHLAR_OK && h5_agree(file, json_finish(header_of(writer), &header))) {
        const uint64_t checksum = checkpoint_hash_header(simulation->time, simulation->steps, header, case_text);
        h5_put_array(file, "header", H5T_NATIVE_UCHAR, (int)strlen(header), header);
        h5_put_array(file, "case", H5T_NATIVE_UCHAR, (int)strlen(case_text), case_text);
        h5_put_label(file, "format", "Ashlar checkpoint");
        h5_put_attribute(file, "format_version", H5T_NATIVE_INT, 0, &(int){CHECKPOINT_FORMAT});
        h5_put_attribute(file, "time", H5T_NATIVE_DOUBLE, 0, &simulation->time);
        h5_put_attribute(file, "step", H5T_NATIVE_INT64, 0, &simulation->steps);
        h5_put_attribute(file, "header_checksum", H5T_NATIVE_UINT64, 0, &checksum);
    }
    free(header);
}

ashlar_status checkpoint_write(ashlar_simulation *simulation, const char *path)
{
    const struct config *config = &simulation->config;
    const struct mesh *mesh = &simulation->mesh;
    struct writer writer = {.simulation = simulation, .tree_share = h5_even_share(simulation->comm, mesh->trees.count)};
    checkpoint_tree_columns(mesh->dimension, mesh->trees.degree, writer.trees);
    checkpoint_element_columns(mesh->dimension, config->degree, config->equations->variables, writer.elements);
    const double bytes = h5_table_bytes(TREE_COLUMNS, writer.trees, mesh->trees.count) +
                         h5_table_bytes(ELEMENT_COLUMNS, writer.elements, mesh->global_elements) +
                         (double)strlen(config->text);

    struct h5_file file;
    h5_create(&file, simulation->comm, path, bytes);
    h5_transfer_table(&file, TREE_COLUMNS, writer.trees, writer.tree_share, fill_trees, &writer);
    h5_transfer_table(&file, ELEMENT_COLUMNS, writer.elements,
                      (struct h5_share){mesh->leaves.first_local, mesh->elements, mesh->global_elements}, fill_elements,
                      &writer);
    MPI_Allreduce(MPI_IN_PLACE, writer.checksums, 2, MPI_UINT64_T, MPI_SUM, simulation->comm);
    write_header(&file, &writer);
    return h5_close(&file);
}
