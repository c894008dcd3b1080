/* The CPU backend's memory. A batch is LANES consecutive elements or slots, one in each lane. The last batch of
 * elements is filled up with copies of the last element, so there is no remainder loop. */
#pragma once

#include "backend/backend.h"
#include "base/numbers.h"
#include "cpu/layout/diffused.h"
#include "cpu/layout/lanes.h"
#include "cpu/layout/prefetch.h"
#include "cpu/layout/schedule.h"
#include "cpu/vector_formula.h"
#include "kernels/all.h"

/* For code with several callers whose results must have the same bits. Each copy might fuse other operations. */
#ifdef __clang__
#define NOT_INLINED __attribute__((noinline))
#else
#define NOT_INLINED __attribute__((noinline, noclone))
#endif

/* gcc would copy a loop's body once for each entry of an array that it fills. */
#define NEVER_UNROLL _Pragma("GCC unroll 1")

/* Degree 3 is the common one, and some loops have code of their own for it. */
enum { SHORT_LINE = 4, SHORT_LINES = DIMENSION == 2 ? 4 : 16, SHORT_PAIRS = 6 };

/* Between subcells, at a time. They stay in the first-level cache, and are enough for long chains to overlap. */
enum { MAX_SUBCELL_FACES = 12 };
static_assert(MAX_SUBCELL_FACES >= MAX_POINTS - 1, "they hold a line");

/* These two are the points of interleaved fields. */
struct metric {
    real at[DIMENSION];
};

struct packed_normal {
    struct metric unit;
    real area;
};

/* Something with a state's worth of numbers at each node, and its trace buffer. */
struct layer {
    struct state *nodal, *traces;
};

/* The same with one number at each node: one component of arrays that have so many. */
struct plane {
    real *nodal, *traces;
    int width;
};

/* The lanes that one load serves. `table` counts the node tables of faces.h. */
struct lane_group {
    int32_t batch;
    uint16_t lanes;
    uint8_t table;
};

/* See cpu/layout/routes.h. */
struct route {
    uint16_t count, marked;
    uint8_t picks[16];
    struct lane_group groups[LANES];
};

struct routes {
    struct route *traces; /* [batch of slots][left, right] */
    struct route *fluxes; /* [batch][face] */

    /* With viscosity. */
    struct route *neighbours, *boundary_values, *mortar_terms; /* [batch][face]; NULL without such faces */
    struct route *large_stresses;                              /* [batch of mortars] */
};

enum { READS_STATE, READS_SHAPE, READS_NORMAL_FLUXES, READS_TRACERS, READS_FOR_GRADIENTS };
enum { WHOLE_BATCH = UINT8_MAX, MAX_READS = DIMENSION == 2 ? 15 : 63 };

/* Something of a batch of elements, or of one of its faces. */
struct read {
    int32_t batch;
    uint8_t what, face;
};

/* What a step of the schedule fetches for the next. See cpu/layout/step_reads.h. */
struct step_reads {
    bool is_listed;
    int count;
    struct read reads[MAX_READS];
};

struct shock_data {
    double limiter_totals[LIMITER_TOTALS];
    bool negative_mean;
    bool all_quiet; /* no element has the modal energy that blending takes */
    struct floors floors;
    struct blend_rule blend_rules[MODAL_ENERGIES];
    bool is_default; /* the subcells' flux and reconstruction */
    int32_t grouped_modes[MAX_NODES];
    int mode_group_ends[MODE_GROUPS];
};

/* Another node of a line: its entry of the weak matrix, and how many bytes further on its data lie. */
struct line_term {
    scalar weight;
    int32_t to_values, to_metric;
};

struct viscous_data {
    struct line_term line_terms[DIMENSION][MAX_POINTS][MAX_POINTS - 1]; /* [direction][place on the line] */
    struct diffused *results; /* [place]: the volume term, then each face's normal fluxes */
    int32_t *places;          /* [batch]: of its results, or -1 */
    int32_t *free_places, free_count;
    int32_t *pending, pending_count; /* batches that have a place, and no results in it yet */
};

/* The largest of struct paired_classes among a batch's elements, or among those at a batch of slots. */
struct batch_class {
    uint8_t member, reach;
};

struct class_data {
    int least_member; /* of this stage */
    struct batch_class *elements, *slots;
    real *increments; /* of one tracer in one batch */
};

struct tracer_data {
    bool moving, starts; /* this stage, and the step with it */
    scalar weight;
    real *upwind; /* [place in the schedule][tracer][face node] */
};

/* A node of the large face, and the entry P_ij with which it is interpolated to a small face's node. */
struct mortar_pair {
    int32_t node;
    scalar entry;
};

struct entropy_mortar_data {
    struct mortar_pair *pairs;
    int32_t first_pairs[CHILDREN * MAX_FACE_NODES + 1]; /* [small face][node], and the count */
};

/* For one batch of elements or faces. */
struct work_space {
    real *nodal_values, *inflows, *mass_sources;
    struct packed_normal subcell_normals[MAX_FACE_NODES];
    struct state subcell_fluxes[2][MAX_FACE_NODES], upper_edges[MAX_FACE_NODES];
    struct state llf_fluxes[FLUX_SIDES][MAX_FACE_NODES];
    const struct metric *metrics; /* [direction][node]: the stored ones, or the next */
    struct metric *straight_metrics;
    struct point *points;
    struct state edges[2 * MAX_SUBCELL_FACES]; /* the primitive variables on both sides of each */
    bool smooth;                               /* the points are all near each other, and have no logarithms */
    struct state *residual;
    bool coupled; /* some lane has nonconservative terms */
    struct coupling *couplings;
    struct vector *forces;
    real work_defect, own_heights[(1 + CHILDREN) * MAX_FACE_NODES];
    struct state *outer_values; /* [face][face node], for the gradients */
    struct state *face_terms;   /* [node][axis]: theirs from mortars, and otherwise zero */
    struct diffused
        *viscous_fluxes[DIMENSION]; /* Ja . F_v, or in a box its axis's F_v: on a plane, but along z on all */
    struct viscous_flux *stresses;  /* [node], at mortars */
    struct prefetch prefetch;
    struct state left[MAX_FACE_NODES], right[MAX_FACE_NODES];
    real halves[VARIABLES * MAX_FACE_NODES];
    struct formula_block formulas;
};

struct cpu {
    struct backend base;
    struct view view;
    const struct config *config;
    const struct mesh *mesh;
    int points, nodes, face_nodes;
    int32_t batches;
    scalar inverse_weights[MAX_POINTS];          /* the first lifts a face's flux */
    scalar folded_weak[MAX_POINTS * MAX_POINTS]; /* see cpu/elements/weak_matrix.h */
    struct schedule schedule;
    struct routes routes;
    struct step_reads *reads;      /* [step of the schedule] */
    struct state *fluxes;          /* [place in the schedule][side][face node] */
    bool *repeats_left;            /* [place in the schedule][side]: it has no fluxes of its own */
    struct kernel_context context; /* it keeps the maxima */

    uint8_t *gravity_axes; /* [batch]: a bit for each direction along which the potential varies */
    struct class_data classes;
    struct shock_data shocks;
    struct viscous_data viscous;
    struct entropy_mortar_data entropy_mortars;
    struct tracer_data tracers;
    struct work_space work;
    double stamps[MAX_STAMPS];
};

static inline struct cpu *cpu_of(struct backend *backend) { return (struct cpu *)backend; }

static inline struct state *states_of(struct array array, int32_t batch)
{
    return &ARRAY_OF(struct state, array)[(size_t)batch * array.points];
}

/* The batch of the trace buffer that has a slot's entry. */
static inline int32_t entry_batch(const struct cpu *cpu, int32_t slot)
{
    return (int32_t)((uint32_t)(slot + cpu->view.buffer_shift) / LANES);
}

static inline struct state *entry_of(const struct cpu *cpu, struct array buffer, int32_t slot)
{
    return states_of(buffer, entry_batch(cpu, slot));
}

static inline struct layer solution_of(const struct cpu *cpu)
{
    return (struct layer){states_of(cpu->view.state, 0), states_of(cpu->view.traces, 0)};
}

/* The first slot of an entry of the schedule's interface_batches. */
static inline int32_t interface_slot(const struct cpu *cpu, int32_t i)
{
    return cpu->schedule.interface_batches[i] * LANES;
}

/* [left, right] */
static inline const struct route *trace_routes(const struct cpu *cpu, int32_t slot)
{
    return &cpu->routes.traces[(uint32_t)slot / LANES * 2];
}

static inline int32_t flux_place(const struct cpu *cpu, int32_t slot, bool right)
{
    return cpu->schedule.flux_places[(uint32_t)slot / LANES] * FLUX_SIDES + (right ? FLUX_SIDES - 1 : 0);
}

static inline struct state *fluxes_at(const struct cpu *cpu, int32_t place)
{
    return &cpu->fluxes[(size_t)(place - (FLUX_SIDES > 1 && cpu->repeats_left[place])) * cpu->face_nodes];
}

static inline struct state *fluxes_of(const struct cpu *cpu, int32_t slot, bool right)
{
    return fluxes_at(cpu, flux_place(cpu, slot, right));
}

static inline int viscous_results_size(const struct cpu *cpu) { return cpu->nodes + FACES * cpu->face_nodes; }

/* See cpu/elements/viscous_divergence.h for these two. */
static inline struct diffused *viscous_term_of(const struct cpu *cpu, int32_t batch)
{
    return &cpu->viscous.results[(ptrdiff_t)cpu->viscous.places[batch] * viscous_results_size(cpu)];
}

static inline struct diffused *normal_fluxes_of(const struct cpu *cpu, int32_t batch, int face)
{
    return &viscous_term_of(cpu, batch)[cpu->nodes + face * cpu->face_nodes];
}

/* [direction][node], or NULL if all its elements are straight. */
static inline const struct metric *stored_metrics_of(const struct cpu *cpu, int32_t batch)
{
    const int32_t place = metric_place(&cpu->view, batch);
    return place < 0 ? NULL : &ARRAY_OF(struct metric, cpu->view.metrics)[(size_t)place * DIMENSION * cpu->nodes];
}

/* Those of the latest load_metrics. */
static inline const struct metric *metrics_of(const struct cpu *cpu, int direction)
{
    return &cpu->work.metrics[direction * cpu->nodes];
}

/* On a Cartesian mesh, the one component of Ja. */
POINTWISE real area_of(const struct cpu *cpu, int32_t batch, int direction)
{
    return ARRAY_OF(real, cpu->view.metrics)[(size_t)batch * DIMENSION + direction];
}

static inline const struct packed_normal *normals_of(const struct cpu *cpu, int32_t slot)
{
    return &ARRAY_OF(struct packed_normal,
                     cpu->view.normals)[(size_t)((uint32_t)slot / LANES) * cpu->view.normals.points];
}

POINTWISE struct vector vector_of(struct metric metric)
{
    struct vector result = zero_vector();
    UNROLL
    for (int k = 0; k < DIMENSION; k++)
        result.at[k] = metric.at[k];
    return result;
}

POINTWISE struct metric metric_of(struct vector vector)
{
    struct metric result;
    UNROLL
    for (int k = 0; k < DIMENSION; k++)
        result.at[k] = vector.at[k];
    return result;
}

/* After load_metrics of this batch. */
POINTWISE struct vector batch_metric(bool cartesian, const struct cpu *cpu, int32_t batch, int direction, int node)
{
    return cartesian ? metric_in(true, &cpu->view, batch, direction, node)
                     : vector_of(metrics_of(cpu, direction)[node]);
}

static inline int normal_step(const struct cpu *cpu) { return cpu->view.cartesian ? 0 : 1; }

POINTWISE struct normal unit_of(const struct packed_normal *normal) { return normal_of(vector_of(normal->unit)); }
