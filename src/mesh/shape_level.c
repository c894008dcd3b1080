#include "mesh/shape_level.h"

#include "base/ranks.h"
#include "mesh/edges.h"

#include <math.h>

/* How far a node may be from its true place, as a share of its element's shortest edge. */
static const double MOST_ERROR = 0.01;

static bool is_in_place(struct geometry *geometry, struct leaf leaf)
{
    double truth[3 * MAX_NODES];
    geometry->trees->sample_leaf(geometry->trees, leaf, truth);
    const double tolerance = MOST_ERROR * shortest_edge(geometry->dimension, geometry->basis->points, truth);
    const double *inherited = geometry_coordinates(geometry, leaf);
    for (int i = 0; i < geometry->dimension * geometry->nodes; i++)
        if (fabs(inherited[i] - truth[i]) > tolerance)
            return false;
    return true;
}

static ashlar_status check_own_share(const struct mesh *mesh, int level, bool *is_true)
{
    SCRATCH(scratch);
    struct mesh_config config = *mesh->config;
    struct trees trees = mesh->trees;
    struct geometry geometry;
    config.shape_level = level;
    trees.config = &config;
    TRY(geometry_init(&geometry, scratch, &trees, &mesh->basis, level));

    const int64_t count = (int64_t)trees.count << (mesh->dimension * config.level);
    const int64_t share = count / rank_count(mesh->comm) + 1;
    const int64_t first = share * rank_of(mesh->comm);
    *is_true = true;
    for (int64_t number = first; number < first + share && number < count && *is_true; number++)
        *is_true = is_in_place(&geometry, leaf_with_number(mesh->dimension, config.level, number));
    return ASHLAR_OK;
}

ashlar_status mesh_coarsest_true_level(const struct mesh *mesh, int *level)
{
    for (*level = mesh->config->base_level; *level < mesh->config->level; ++*level) {
        bool is_true = false;
        TRY(agree(mesh->comm, check_own_share(mesh, *level, &is_true)));
        if (count_over_ranks(mesh->comm, !is_true) == 0)
            break;
    }
    return ASHLAR_OK;
}
