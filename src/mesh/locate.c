#include "mesh/locate.h"

#include "base/numbers.h"
#include "basis/inverse.h"

#include <math.h>

static void include_element(const struct mesh *mesh, struct leaf leaf, struct bounding_box *box)
{
    include_nodes(box, mesh->dimension, mesh->nodes, geometry_coordinates(mesh->geometry, leaf));
}

struct bounding_box element_bounds(const struct mesh *mesh, struct leaf leaf)
{
    struct bounding_box box = no_bounds();
    include_element(mesh, leaf, &box);

    /* A curved side bulges out between its nodes. */
    for (int m = 0; m < 3; m++) {
        const double margin = (box.upper[m] - box.lower[m]) * (mesh_is_cartesian(mesh) ? 1e-9 : 0.25);
        box.lower[m] -= margin;
        box.upper[m] += margin;
    }
    return box;
}

struct bounding_box mesh_bounds(const struct mesh *mesh)
{
    struct bounding_box box = no_bounds();
    for (int32_t element = 0; element < mesh->elements; element++)
        include_element(mesh, mesh->leaves.list[element], &box);
    MPI_Allreduce(MPI_IN_PLACE, box.lower, 3, MPI_DOUBLE, MPI_MIN, mesh->comm);
    MPI_Allreduce(MPI_IN_PLACE, box.upper, 3, MPI_DOUBLE, MPI_MAX, mesh->comm);
    return box;
}

double locate_in_element(const struct mesh *mesh, struct leaf leaf, const double position[3], double reference[3])
{
    reference[0] = reference[1] = reference[2] = 0;
    if (mesh_is_cartesian(mesh)) {
        const struct cartesian_cell cell = geometry_cell(mesh->geometry, leaf);
        for (int k = 0; k < mesh->dimension; k++)
            reference[k] = 2 * (position[k] - cell.lower[k]) / cell.size[k] - 1;
    } else if (!invert_map(mesh->dimension, &mesh->basis, geometry_coordinates(mesh->geometry, leaf), position,
                           reference)) {
        return INFINITY;
    }
    return fmax(fabs(reference[0]), fmax(fabs(reference[1]), fabs(reference[2]))) - 1;
}

/* The elements follow a space-filling curve, so the box around a run of them is small. */
enum { RUN_ELEMENTS = 4 };

static ashlar_status build_boxes(struct mesh *mesh)
{
    for (mesh->box_leaves = 1; mesh->box_leaves * RUN_ELEMENTS < mesh->elements;)
        mesh->box_leaves *= 2;
    TRY(ALLOCATE(&mesh->layout_pool, mesh->boxes, 2 * mesh->box_leaves));
    for (int64_t i = 0; i < 2 * mesh->box_leaves; i++)
        mesh->boxes[i] = no_bounds();
    for (int32_t element = 0; element < mesh->elements; element++)
        include_box(&mesh->boxes[mesh->box_leaves + element / RUN_ELEMENTS],
                    element_bounds(mesh, mesh->leaves.list[element]));
    for (int64_t i = 2 * mesh->box_leaves - 1; i > 1; i--)
        include_box(&mesh->boxes[i / 2], mesh->boxes[i]);
    return ASHLAR_OK;
}

ashlar_status start_element_search(struct mesh *mesh, struct bounding_box box, struct element_search *search)
{
    *search = (struct element_search){.box = box, .node = 1};
    return mesh->boxes ? ASHLAR_OK : build_boxes(mesh);
}

int32_t next_element_near(const struct mesh *mesh, struct element_search *search)
{
    while (search->next == search->end && search->node > 0) {
        const bool touches = boxes_touch(&mesh->boxes[search->node], &search->box);
        if (touches && search->node < mesh->box_leaves) {
            search->node *= 2;
            continue;
        }
        if (touches) {
            search->next = (int32_t)(search->node - mesh->box_leaves) * RUN_ELEMENTS;
            search->end = smaller(search->next + RUN_ELEMENTS, mesh->elements);
        }
        /* Up from second children, and on to the next sibling. Past the root there is none. */
        while (search->node % 2 == 1)
            search->node /= 2;
        search->node += search->node > 0;
    }
    return search->next < search->end ? search->next++ : -1;
}
