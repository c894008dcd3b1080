/* Makes the next graph: up the octree, and then by pairing trees. With l = volume^(1/d),
 *     c_IJ = sum of c_ij (l_i + l_j)/(l_I + l_J),   c_wall,I = sum of c_wall,i l_i/l_I */
#include "poisson/cell_graph.h"

#include "base/numbers.h"

/* What a cell gives to its parent: first itself, and then each link that leaves the parent. */
struct share {
    int64_t parent, other; /* `other` is -1 for the cell itself */
    double conductance;    /* times the lengths */
    double volume;
};

struct merged_cell {
    int64_t parent;
    double length;
};

static double length_of(const struct cell_graph *graph, double volume)
{
    return graph->dimension == 2 ? sqrt(volume) : cbrt(volume);
}

/* Without `rescales`, all lengths count as 1 and the conductances are only added. */
struct merger {
    const struct cell_graph *graph;
    struct cell_graph *next;
    const struct graph_ghosts *ghosts;
    bool rescales;
};

static ashlar_status list_shares(const struct merger *merger, struct pool *pool, struct share **shares, int **counts)
{
    const struct cell_graph *graph = merger->graph;
    struct merged_cell *cells = NULL;
    TRY(agree(graph->comm, ALLOCATE(pool, cells, graph->count + merger->ghosts->count)));
    TRY(agree(graph->comm, ALLOCATE(pool, *shares, graph->count + graph->first_link[graph->count])));
    TRY(agree(graph->comm, ALLOCATE(pool, *counts, 2 * rank_count(graph->comm))));
    for (int32_t i = 0; i < graph->count; i++)
        cells[i] =
            (struct merged_cell){graph->parents[i], merger->rescales ? length_of(graph, graph->cells[i].volume) : 1};
    TRY(graph_fetch(graph, merger->ghosts, sizeof *cells, cells));

    struct share *next = *shares;
    for (int32_t i = 0, owner = 0; i < graph->count; i++) {
        const struct merged_cell own = cells[i];
        const struct share *first = next;
        *next++ = (struct share){own.parent, -1, graph->cells[i].wall * own.length, graph->cells[i].volume};
        for (const struct graph_link *link = &graph->links[graph->first_link[i]];
             link < &graph->links[graph->first_link[i + 1]]; link++) {
            const struct merged_cell other = cells[graph_place_of(graph, merger->ghosts, graph->count, link->cell)];
            if (other.parent != own.parent)
                *next++ = (struct share){own.parent, other.parent, link->conductance * (own.length + other.length), 0};
        }
        while (own.parent >= merger->next->firsts[owner + 1])
            owner++;
        (*counts)[owner] += (int)(next - first);
    }
    return ASHLAR_OK;
}

/* Gives each cell room for all its shares, and closes the gaps afterwards. */
static ashlar_status add_shares(struct cell_graph *next, int32_t count, const struct share *shares, struct pool *pool)
{
    TRY(ALLOCATE(pool, next->first_link, next->count + 1));
    TRY(ALLOCATE(pool, next->links, count));
    for (int32_t i = 0; i < count; i++)
        next->first_link[shares[i].parent - next->first + 1]++;
    for (int32_t cell = 0; cell < next->count; cell++)
        next->first_link[cell + 1] += next->first_link[cell];
    for (const struct share *share = shares; share < shares + count; share++) {
        struct graph_cell *cell = &next->cells[share->parent - next->first];
        struct graph_link *row = &next->links[next->first_link[share->parent - next->first]];
        cell->volume += share->volume;
        cell->wall += share->other < 0 ? share->conductance : 0;
        int k = 0;
        while (k < cell->links && row[k].cell != share->other)
            k++;
        if (share->other < 0)
            continue;
        cell->links = larger(cell->links, k + 1);
        row[k] = (struct graph_link){share->other, row[k].conductance + share->conductance};
    }
    int32_t kept = 0;
    for (int32_t cell = 0; cell < next->count; cell++) {
        memmove(&next->links[kept], &next->links[next->first_link[cell]],
                next->cells[cell].links * sizeof *next->links);
        next->first_link[cell] = kept;
        kept += next->cells[cell].links;
    }
    next->first_link[next->count] = kept;
    return ASHLAR_OK;
}

static ashlar_status divide_by_lengths(struct cell_graph *next, bool rescales)
{
    SCRATCH(scratch);
    struct graph_ghosts ghosts;
    double *lengths = NULL;
    TRY(graph_find_ghosts(next, 0, NULL, scratch, &ghosts));
    TRY(agree(next->comm, ALLOCATE(scratch, lengths, next->count + ghosts.count)));
    for (int32_t i = 0; i < next->count; i++)
        lengths[i] = rescales ? length_of(next, next->cells[i].volume) : 1;
    TRY(graph_fetch(next, &ghosts, sizeof *lengths, lengths));
    for (int32_t i = 0; i < next->count; i++) {
        next->cells[i].wall /= lengths[i];
        for (struct graph_link *link = &next->links[next->first_link[i]]; link < &next->links[next->first_link[i + 1]];
             link++)
            link->conductance /= lengths[i] + lengths[graph_place_of(next, &ghosts, next->count, link->cell)];
    }
    return ASHLAR_OK;
}

/* The graph has its parents, and the next one its numbers and its cells' leaves. */
static ashlar_status merge(const struct merger *merger, struct pool *pool)
{
    SCRATCH(scratch);
    MPI_Comm comm = merger->graph->comm;
    const int ranks = rank_count(comm);
    struct share *shares = NULL;
    void *arrived = NULL;
    int *counts = NULL;
    TRY(list_shares(merger, scratch, &shares, &counts));
    TRY(send_to_ranks(comm, sizeof *shares, shares, counts, scratch, &arrived, &counts[ranks]));
    int32_t count = 0;
    for (int rank = 0; rank < ranks; rank++)
        count += counts[ranks + rank];
    TRY(agree(comm, add_shares(merger->next, count, arrived, pool)));
    return divide_by_lengths(merger->next, merger->rescales);
}

static int child_number(struct leaf leaf) { return (leaf.at[0] & 1) | (leaf.at[1] & 1) << 1 | (leaf.at[2] & 1) << 2; }

/* The cells are in the forest's order, so a family is whole if its first and its last place hold siblings. */
static bool is_in_whole_family(const struct cell_graph *graph, const struct graph_ghosts *ghosts,
                               const struct leaf *leaves, int32_t i)
{
    const int64_t first = graph->first + i - child_number(leaves[i]);
    const int size = 1 << graph->dimension;
    bool is_whole = leaves[i].level > 0 && first >= 0 && first + size <= graph_total(graph);
    for (int child = 0; is_whole && child < size; child += size - 1) {
        const struct leaf sibling = leaves[graph_place_of(graph, ghosts, graph->count, first + child)];
        is_whole = sibling.level == leaves[i].level && child_number(sibling) == child &&
                   same_leaf(leaf_parent(sibling), leaf_parent(leaves[i]));
    }
    return is_whole;
}

ashlar_status graph_merge_families(struct cell_graph *graph, struct pool *pool, struct cell_graph *next)
{
    SCRATCH(scratch);
    int64_t near[2 * FAMILY_REACH];
    for (int i = 0; i < FAMILY_REACH; i++) {
        near[i] = graph->first - 1 - i;
        near[FAMILY_REACH + i] = graph->first + graph->count + i;
    }
    struct graph_ghosts ghosts;
    struct leaf *leaves = NULL;
    *next = (struct cell_graph){.comm = graph->comm, .dimension = graph->dimension};
    TRY(graph_find_ghosts(graph, COUNT_OF(near), near, scratch, &ghosts));
    TRY(agree(graph->comm, ALLOCATE(scratch, leaves, graph->count + ghosts.count)));
    TRY(agree(graph->comm, ALLOCATE(pool, graph->parents, graph->count)));
    TRY(agree(graph->comm, ALLOCATE(pool, next->cells, graph->count)));
    for (int32_t i = 0; i < graph->count; i++)
        leaves[i] = graph->cells[i].leaf;
    TRY(graph_fetch(graph, &ghosts, sizeof *leaves, leaves));
    for (int32_t i = 0; i < graph->count; i++) {
        const bool merges = is_in_whole_family(graph, &ghosts, leaves, i);
        const struct leaf leaf = merges ? leaf_parent(leaves[i]) : leaves[i];
        if (!merges || child_number(leaves[i]) == 0)
            next->cells[next->count++] = (struct graph_cell){leaf, (leaf.at[0] + leaf.at[1] + leaf.at[2]) & 1};
        graph->parents[i] = next->count - 1;
    }
    TRY(graph_number(next, pool));
    for (int32_t i = 0; i < graph->count; i++)
        graph->parents[i] += next->first;
    return merge(&(struct merger){graph, next, &ghosts, true}, pool);
}

/* Conductances are compared as floats, so that round-off breaks no tie. */
static int64_t strongest_neighbor(const struct cell_graph *graph, int32_t cell, bool only_free)
{
    struct graph_link best = {-1, 0};
    for (const struct graph_link *link = &graph->links[graph->first_link[cell]];
         link < &graph->links[graph->first_link[cell + 1]]; link++) {
        const bool is_stronger = (float)link->conductance > (float)best.conductance ||
                                 ((float)link->conductance == (float)best.conductance && link->cell < best.cell);
        if ((best.cell < 0 || is_stronger) && (!only_free || graph->parents[link->cell] < 0))
            best = *link;
    }
    return best.cell;
}

static ashlar_status number_groups(struct cell_graph *next, int32_t count, struct pool *pool)
{
    next->count = count;
    TRY(ALLOCATE(pool, next->cells, count));
    for (int32_t i = 0; i < count; i++)
        next->cells[i].leaf.level = -1;
    return graph_number(next, pool);
}

/* A free cell joins its strongest free neighbour, or else the group of its strongest one. */
static ashlar_status pair_once(struct cell_graph *graph, struct pool *pool, struct cell_graph *next)
{
    int32_t groups = 0;
    TRY(ALLOCATE(pool, graph->parents, graph->count));
    for (int32_t i = 0; i < graph->count; i++)
        graph->parents[i] = -1;
    for (int32_t i = 0; i < graph->count; i++) {
        if (graph->parents[i] >= 0)
            continue;
        const int64_t partner = strongest_neighbor(graph, i, true);
        const int64_t host = partner < 0 ? strongest_neighbor(graph, i, false) : -1;
        graph->parents[i] = host >= 0 ? graph->parents[host] : groups++;
        if (partner >= 0)
            graph->parents[partner] = graph->parents[i];
    }
    *next = (struct cell_graph){.comm = graph->comm, .dimension = graph->dimension};
    TRY(number_groups(next, groups, pool));
    return merge(&(struct merger){graph, next, &(struct graph_ghosts){0}, false}, pool);
}

ashlar_status graph_merge_pairs(struct cell_graph *graph, struct pool *pool, struct cell_graph *next)
{
    SCRATCH(scratch);
    struct cell_graph round = *graph;
    TRY(ALLOCATE(pool, graph->parents, graph->count));
    for (int k = 0; k < graph->dimension; k++) {
        struct cell_graph paired;
        TRY(pair_once(&round, scratch, &paired));
        for (int32_t i = 0; i < graph->count; i++)
            graph->parents[i] = round.parents[k ? graph->parents[i] : i];
        round = paired;
    }
    *next = (struct cell_graph){.comm = graph->comm, .dimension = graph->dimension};
    TRY(number_groups(next, round.count, pool));
    return merge(&(struct merger){graph, next, &(struct graph_ghosts){0}, true}, pool);
}

ashlar_status graph_colour_by_distance(struct cell_graph *graph, bool *is_connected)
{
    SCRATCH(scratch);
    int32_t *queue = NULL;
    int32_t reached = 1;
    TRY(ALLOCATE(scratch, queue, graph->count));
    for (int32_t i = 0; i < graph->count; i++)
        graph->cells[i].colour = i == 0 ? 0 : -1;
    for (int32_t i = 0; i < reached; i++)
        for (int32_t link = graph->first_link[queue[i]]; link < graph->first_link[queue[i] + 1]; link++) {
            const int64_t other = graph->links[link].cell;
            if (graph->cells[other].colour >= 0)
                continue;
            graph->cells[other].colour = !graph->cells[queue[i]].colour;
            queue[reached++] = (int32_t)other;
        }
    *is_connected = reached == graph->count;
    return ASHLAR_OK;
}
