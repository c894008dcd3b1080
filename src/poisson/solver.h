/* The parts of the Poisson solver. */
#pragma once

#include "poisson/exchange.h"
#include "poisson/poisson.h"

enum { MOST_CELL_LEVELS = 4, MOST_CHANGES = MOST_TERMS };

/* On each level, on the way down and again on the way up. */
enum { HALF_SWEEPS = 4 };

_Static_assert((int)KEPT_CHANGES <= MOST_CHANGES, "there is room for the changes");

/* What the host knows of a struct cell_grid. */
struct grid_plan {
    size_t size; /* of an array, with its tail */
    int32_t mortar_batches, other_batches;
    struct exchange exchange;
};

/* The places of the numbers that steer a solve. Those before SCALARS_READ give its error. */
enum {
    SCALAR_MASS,
    SCALAR_ENERGY,
    SCALAR_FIRST_SQUARE, /* r . z at the start, */
    SCALAR_SQUARES,      /* and after odd and even iterations */
    SCALARS_READ = SCALAR_SQUARES + 2,
    SCALAR_SUM = SCALARS_READ,
    SCALAR_QUOTIENT,
    SCALAR_GUESS,
    SCALAR_COUNT = SCALAR_GUESS + MOST_CHANGES
};

/* A change of the potential, and its products through the operator with itself and each older one. */
struct change {
    struct numbers vector, products;
};

struct link_cycle;

struct poisson {
    struct pool pool;
    struct poisson_machine *machine;
    const struct mesh *mesh;
    int32_t batches;
    int nodes;
    bool has_boundary;
    double volume;

    struct poisson_task task; /* with all but the operands */
    struct grid_plan value_plan, slope_plan;
    double given_time; /* of task.nodes.given, or NaN */

    int level_count;
    struct cell_level levels[MOST_CELL_LEVELS + 1]; /* the last has only x and b, with one cell in each element */
    struct grid_plan level_plans[MOST_CELL_LEVELS];
    struct link_cycle *links;

    struct numbers masses, density, potential, jumps, direction, product, first_residual, inverse_diagonal;
    struct numbers scalars;
    struct exact_sum *exact_sums; /* [MOST_TERMS], in the machine's memory */

    /* The newest comes first, and one more is free. */
    struct change changes[MOST_CHANGES + 1];
    int change_count;
    bool knows_products;
    struct numbers saved[POISSON_FIELD_WIDTH];
};

#define RUN(poisson, task, ...)                                                                                       \
    (poisson)->machine->methods->run((poisson)->machine, task,                                                        \
                                     (int)(sizeof(enum poisson_kernel[]){__VA_ARGS__} / sizeof(enum poisson_kernel)), \
                                     (const enum poisson_kernel[]){__VA_ARGS__})

/* What the set-up finds in the elements, and across their faces. */
struct element_terms {
    double *conductances; /* [element][each direction, each face] */
    struct face_record *halo;
};

/* What a rank tells the other of an element's face. */
struct face_record {
    int64_t element; /* its global number */
    double conductance;
    int32_t face;
};

/* These three are collective, and come in this order. */
ashlar_status set_up_operator(struct poisson *poisson, struct pool *scratch, struct element_terms *terms);
ashlar_status set_up_cell_levels(struct poisson *poisson, const struct element_terms *terms);
ashlar_status set_up_link_levels(struct poisson *poisson, const char *origin, const struct element_terms *terms);

/* Collective. From the first level's b to its x. */
void run_cycle(struct poisson *poisson);
void run_link_cycle(struct poisson *poisson);
void run_half_sweep(struct poisson *poisson, int level, int colour, enum poisson_kernel smoother);
