/* The nodes and elements of a Gmsh file. */
#include "mesh/import/gmsh_file.h"

#include <stdio.h>

static ashlar_status read_node(struct gmsh_file *file, int64_t number)
{
    double position[3];
    TRY(gmsh_reals(file, 3, position));
    return raw_add_node(file->raw, &file->scanner, number, position);
}

static ashlar_status read_node_list(struct gmsh_file *file, bool parametric)
{
    int64_t count = 0;
    TRY(gmsh_count_line(file, "nodes", 4, &count));
    for (int64_t i = 0; i < count; i++) {
        int64_t number = 0;
        TRY(gmsh_size(file, "a node's number", &number));
        TRY(read_node(file, number));
        if (!parametric)
            continue;
        int64_t dimension = 0;
        TRY(gmsh_dimension(file, &dimension));
        TRY(gmsh_integer(file, "an entity's tag", &number));
        TRY(gmsh_reals(file, dimension % 3, NULL));
    }
    return ASHLAR_OK;
}

static ashlar_status read_block_entity(struct gmsh_file *file, int64_t *dimension, int64_t *tag)
{
    if (file->version == 40)
        TRY(gmsh_integer(file, "an entity's tag", tag));
    TRY(gmsh_dimension(file, dimension));
    return file->version == 40 ? ASHLAR_OK : gmsh_integer(file, "an entity's tag", tag);
}

static struct gmsh_entity entity_of(const struct gmsh_file *file, int64_t dimension, int64_t tag)
{
    const int32_t place = key_map_find(&file->entity_places, gmsh_key(dimension, tag));
    return place < 0 ? (struct gmsh_entity){.tag = tag} : file->entities[place];
}

/* In format 4.1 all numbers come first, and then the coordinates. */
static ashlar_status read_node_block(struct gmsh_file *file)
{
    int64_t dimension = 0;
    int64_t tag = 0;
    int64_t parametric = 0;
    int64_t count = 0;
    int64_t *numbers = NULL;
    TRY(read_block_entity(file, &dimension, &tag));
    TRY(gmsh_integer(file, "0 or 1", &parametric));
    TRY(gmsh_count(file, "nodes", 4, &count));
    TRY(ALLOCATE(file->raw->pool, numbers, count));
    for (int64_t i = 0; i < count && file->version == 41; i++)
        TRY(gmsh_size(file, "a node's number", &numbers[i]));
    for (int64_t i = 0; i < count; i++) {
        if (file->version == 40)
            TRY(gmsh_size(file, "a node's number", &numbers[i]));
        TRY(read_node(file, numbers[i]));
        TRY(gmsh_reals(file, parametric ? dimension : 0, NULL));
        if (dimension == 1 || dimension == 2)
            TRY(gmsh_note_patch(file, FROM_NODE_BLOCKS, dimension, entity_of(file, dimension, tag).tag,
                                &(int32_t){key_map_find(&file->raw->node_places, numbers[i])}, 1));
    }
    return ASHLAR_OK;
}

static ashlar_status read_blocks(struct gmsh_file *file, const char *items, ashlar_status (*read)(struct gmsh_file *))
{
    int64_t blocks = 0;
    int64_t unused = 0;
    TRY(gmsh_count(file, "blocks", 4, &blocks));
    TRY(gmsh_count(file, items, 2, &unused));
    for (int i = 0; i < 2 && file->version == 41; i++)
        TRY(gmsh_size(file, "the least and the largest number", &unused));
    for (int64_t block = 0; block < blocks; block++)
        TRY(read(file));
    return ASHLAR_OK;
}

ashlar_status gmsh_read_nodes(struct gmsh_file *file, bool parametric)
{
    return file->version == 22 ? read_node_list(file, parametric) : read_blocks(file, "nodes", read_node_block);
}

static ashlar_status read_type(struct gmsh_file *file, const struct gmsh_type **type)
{
    int64_t number = 0;
    TRY(gmsh_integer(file, "an element type", &number));
    *type = gmsh_type_of(number);
    if (!*type)
        return SCAN_ERROR(&file->scanner,
                          "Ashlar does not know the element type %lld; it takes quadrilaterals or hexahedra of order 1 "
                          "to 9",
                          (long long)number);
    return ASHLAR_OK;
}

static ashlar_status add_facet(struct gmsh_file *file, int dimension, const int32_t *corners, int64_t tag, int32_t name)
{
    if (name < 0) {
        char number[24];
        snprintf(number, sizeof number, "%lld", (long long)(tag < 0 ? -tag : tag));
        TRY(raw_name(file->raw, number, &name));
    }
    return raw_add_facet(file->raw, dimension, corners, name);
}

/* The entities' own tags serve as names only as long as there is no physical group, whose tags they could clash with.
 */
static ashlar_status name_facet(struct gmsh_file *file, int dimension, const int32_t *corners,
                                struct gmsh_entity groups)
{
    struct raw_layer *layer = &file->raw->layers[dimension];
    if (groups.count > 0 && layer->only_numbered)
        layer->facet_count = 0;
    file->has_physicals[dimension] |= groups.count > 0;
    TRY(gmsh_note_patch(file, FROM_ELEMENTS, dimension, groups.tag, corners, 1 << dimension));
    layer->only_numbered = !file->has_physicals[dimension];
    for (int64_t i = 0; i < groups.count; i++)
        TRY(add_facet(file, dimension, corners, groups.physicals[i],
                      key_map_find(&file->physical_names, gmsh_key(dimension, groups.physicals[i]))));
    return layer->only_numbered && groups.tag != 0 ? add_facet(file, dimension, corners, groups.tag, -1) : ASHLAR_OK;
}

static ashlar_status read_element(struct gmsh_file *file, const struct gmsh_type *type, int64_t number,
                                  struct gmsh_entity groups)
{
    const struct cell_label label = {number, file->scanner.line};
    const int dimension = shape_dimension(type->shape);
    int32_t nodes[MAX_NODES] = {0};
    for (int i = 0; i < type->nodes; i++) {
        TRY(gmsh_size(file, "a node's number", &number));
        TRY(raw_find_node(file->raw, label, number, &nodes[i]));
    }
    if (type->shape > HEXAHEDRON) {
        raw_note_other_shape(file->raw, type->shape, label);
        return dimension == 3 ? raw_refuse_other_shapes(file->raw) : ASHLAR_OK;
    }
    if (dimension == 1 || dimension == 2)
        TRY(name_facet(file, dimension, nodes, groups));
    if (dimension < 2)
        return ASHLAR_OK;

    int64_t *partition = &file->only_partition[dimension];
    file->has_physicals[dimension] |= groups.count > 0;
    if (groups.partition > 0)
        *partition = *partition == 0 || *partition == groups.partition ? groups.partition : SEVERAL_PARTITIONS;
    if (file->placed_type != type)
        gmsh_node_places(type, file->places);
    file->placed_type = type;
    struct raw_cell *cell = NULL;
    TRY(raw_add_cell(file->raw, dimension, type->order, label, &cell));
    for (int i = 0; i < type->nodes; i++)
        cell->nodes[file->places[i]] = nodes[i];
    return ASHLAR_OK;
}

/* The first tag is the physical group, or 0, the second the entity, and the fourth the partition. */
static ashlar_status read_tagged_element(struct gmsh_file *file, const struct gmsh_type *type, int64_t number,
                                         int64_t tag_count)
{
    int64_t tags[5] = {0};
    for (int64_t i = 0; i < tag_count; i++)
        TRY(gmsh_integer(file, "a tag", &tags[i < 4 ? i : 4]));
    return read_element(file, type, number, (struct gmsh_entity){tags[0] != 0, tags, tags[1], tags[3]});
}

/* As text, each element states its type. In binary, runs of elements share that. */
static ashlar_status read_element_list(struct gmsh_file *file)
{
    int64_t left = 0;
    TRY(gmsh_count_line(file, "elements", 4, &left));
    while (left > 0) {
        const struct gmsh_type *type = NULL;
        int64_t number = 0;
        int64_t run = 1;
        int64_t tag_count = 0;
        if (!file->binary)
            TRY(gmsh_size(file, "an element's number", &number));
        TRY(read_type(file, &type));
        if (file->binary)
            TRY(gmsh_count(file, "elements", 2, &run));
        TRY(gmsh_count(file, "tags", 1, &tag_count));
        for (; run > 0; run--, left--) {
            if (file->binary)
                TRY(gmsh_size(file, "an element's number", &number));
            TRY(read_tagged_element(file, type, number, tag_count));
        }
    }
    return ASHLAR_OK;
}

static ashlar_status read_element_block(struct gmsh_file *file)
{
    const struct gmsh_type *type = NULL;
    int64_t dimension = 0;
    int64_t entity = 0;
    int64_t count = 0;
    TRY(read_block_entity(file, &dimension, &entity));
    TRY(read_type(file, &type));
    TRY(gmsh_count(file, "elements", 1 + type->nodes, &count));
    const struct gmsh_entity groups = entity_of(file, dimension, entity);
    for (int64_t i = 0; i < count; i++) {
        int64_t number = 0;
        TRY(gmsh_size(file, "an element's number", &number));
        TRY(read_element(file, type, number, groups));
    }
    return ASHLAR_OK;
}

ashlar_status gmsh_read_elements(struct gmsh_file *file)
{
    return file->version == 22 ? read_element_list(file) : read_blocks(file, "elements", read_element_block);
}
