/* Reads a view in one instance. An item is a batch of elements or slots on the CPU, and a single one on a GPU, whose
 * backend defines the first macros itself. */
#pragma once

#include "kernels/list.h"
#include "physics/pointwise.h"

#if VECTORISED
#define KERNEL_CODE POINTWISE
#define ARRAY_OF(type, array) ((type *)(array).data)
#define RUN_OF(type, array, first, count) (&ARRAY_OF(type, array)[first])
#define LANE(vector, lane) (vector)[lane]

/* A real in double precision. It may be too long for a register, so no function takes or returns it. */
typedef double wide __attribute__((vector_size(LANES * sizeof(double)), aligned(VECTOR_BYTES)));
#define WIDEN(vector) __builtin_convertvector(vector, wide)
#define NARROW(vector) __builtin_convertvector(vector, real)

/* A real in single precision. NARROW turns it back too. */
typedef float compact __attribute__((vector_size(LANES * sizeof(float))));
#define COMPACT(vector) __builtin_convertvector(vector, compact)
#else
#define LANE(number, lane) (number)
typedef double wide;
#define WIDEN(number) ((wide)(number))
#define NARROW(number) ((real)(number))
typedef float compact;
#define COMPACT(number) ((compact)(number))
#endif

enum { FACES = 2 * DIMENSION, CHILDREN = 1 << (DIMENSION - 1) };

KERNEL_CODE size_t index_in(struct array array, int32_t item, int component, int point)
{
    return VECTORISED && array.interleaved ? ((size_t)item * array.points + point) * array.width + component
                                           : ((size_t)item * array.width + component) * array.points + point;
}

#define VALUE_AT(array, item, component, point) ARRAY_OF(real, array)[index_in(array, item, component, point)]
#define WIDE_AT(array, item, component, point) ARRAY_OF(wide, array)[index_in(array, item, component, point)]

/* One lane, by the number of its element or slot. */
#define SCALAR_AT(array, number, component, point) \
    ARRAY_OF(scalar, array)                        \
    [index_in(array, (int32_t)((uint32_t)(number) / LANES), component, point) * LANES + (uint32_t)(number) % LANES]

#define OPERATOR(array) ARRAY_OF(scalar, array)
#define INTEGERS(array) ARRAY_OF(int32_t, array)

/* For fields that come in rows, like the layers of the stresses. */
KERNEL_CODE struct array view_field(const struct view *view, int number)
{
    return ((const struct array *)view)[number];
}

KERNEL_CODE struct array face_terms_of(const struct view *view, int axis)
{
    return view_field(view, FIELD_NUMBER(face_terms_x) + axis);
}

/* Of an element, or of ~(its entry of the halo). */
KERNEL_CODE scalar neighbour_value(struct array own, struct array halo, int32_t neighbour, int component)
{
    return neighbour >= 0 ? SCALAR_AT(own, neighbour, component, 0) : SCALAR_AT(halo, ~neighbour, component, 0);
}

/* The last batch is filled up with copies of the last element. */
KERNEL_CODE int32_t element_in(const struct view *view, int32_t item, int lane)
{
    return item * LANES + lane < view->elements ? item * LANES + lane : view->elements - 1;
}

KERNEL_CODE struct state state_at(struct array array, int32_t item, int point)
{
    struct state u;
    UNROLL
    for (int v = 0; v < VARIABLES; v++)
        u.at[v] = ARRAY_OF(real, array)[VECTORISED ? ((size_t)item * array.points + point) * VARIABLES + v
                                                   : ((size_t)item * VARIABLES + v) * array.points + point];
    return u;
}

KERNEL_CODE void set_state_at(struct array array, int32_t item, int point, struct state u)
{
    UNROLL
    for (int v = 0; v < VARIABLES; v++)
        VALUE_AT(array, item, v, point) = u.at[v];
}

/* For physics that takes pointers: so many components that are not interleaved, or NULL if the array is absent. */
KERNEL_CODE real *components_of(struct array array, int32_t item, int first, int count)
{
    return array.width ? RUN_OF(real, array, index_in(array, item, first, 0), (size_t)count * array.points) : NULL;
}

KERNEL_CODE real *item_of(struct array array, int32_t item) { return components_of(array, item, 0, array.width); }

/* An array that is wider than a state has several parts. */
KERNEL_CODE struct node_set node_set_of(struct array array, int32_t item)
{
    const ptrdiff_t part = (ptrdiff_t)VARIABLES * array.points;
    return VECTORISED && array.interleaved
               ? (struct node_set){item_of(array, item), 1, array.points, part, VARIABLES, 1}
               : (struct node_set){item_of(array, item), 1, array.points, part, 1, array.points};
}

/* The next six are for a mesh that is not Cartesian. An item's place in `metrics` is -1 if it is all straight. */
KERNEL_CODE int32_t metric_place(const struct view *view, int32_t item)
{
    return view->metric_places.items ? INTEGERS(view->metric_places)[item] : item;
}

KERNEL_CODE mask is_straight(const struct view *view, int32_t item)
{
    return VECTORISED ? VALUE_AT(view->straight_maps, item, STRAIGHT_FLAG, 0) > R(0)
                      : in_all_lanes(metric_place(view, item) < 0);
}

KERNEL_CODE const real *straight_map_of(const struct view *view, int32_t item)
{
    return RUN_OF(real, view->straight_maps, (size_t)item * (STRAIGHT_FLAG + 1), STRAIGHT_FLAG);
}

KERNEL_CODE struct line_tangents tangents_through(const struct view *view, int32_t item, int direction, int node)
{
    const int next = next_axis(direction);
    return line_tangents_of(straight_map_of(view, item), direction,
                            OPERATOR(view->reference_nodes)[next * view->nodes + node],
                            OPERATOR(view->reference_nodes)[next_axis(next) * view->nodes + node]);
}

/* A hot kernel may know the count of nodes. */
KERNEL_CODE struct vector stored_metric(const struct view *view, int nodes, int32_t item, int direction, int node)
{
    struct array metrics = view->metrics;
    metrics.width = DIMENSION; /* as constants they save registers */
    metrics.points = (uint16_t)(DIMENSION * nodes);
    struct vector metric = zero_vector();
    UNROLL
    for (int m = 0; m < DIMENSION; m++)
        metric.at[m] = VALUE_AT(metrics, metric_place(view, item), m, direction * nodes + node);
    return metric;
}

KERNEL_CODE struct vector curved_metric_at(const struct view *view, int nodes, int32_t item, int direction, int node)
{
    const mask straight = is_straight(view, item);
    if (!any_lane(straight))
        return stored_metric(view, nodes, item, direction, node);
    struct vector metric = metric_on_line(tangents_through(view, item, direction, node), direction,
                                          OPERATOR(view->reference_nodes)[direction * nodes + node]);
    if (VECTORISED && metric_place(view, item) >= 0) {
        const struct vector stored = stored_metric(view, nodes, item, direction, node);
        UNROLL
        for (int m = 0; m < DIMENSION; m++)
            metric.at[m] = choose(straight, metric.at[m], stored.at[m]);
    }
    return metric;
}

/* Ja. With a constant `cartesian` the other branch is dropped. */
KERNEL_CODE struct vector metric_in(bool cartesian, const struct view *view, int32_t item, int direction, int node)
{
    if (!cartesian)
        return curved_metric_at(view, view->nodes, item, direction, node);
    struct vector metric = zero_vector();
    UNROLL
    for (int m = 0; m < DIMENSION; m++)
        if (m == direction)
            metric.at[m] = ARRAY_OF(real, view->metrics)[(size_t)item * DIMENSION + m];
    return metric;
}

KERNEL_CODE struct vector metric_at(const struct view *view, int32_t item, int direction, int node)
{
    return metric_in(view->cartesian, view, item, direction, node);
}

KERNEL_CODE real inverse_jacobian_in(bool cartesian, const struct view *view, int32_t item, int node)
{
    return ARRAY_OF(real, view->inverse_jacobians)[cartesian ? (size_t)item : (size_t)item * view->nodes + node];
}

KERNEL_CODE real inverse_jacobian_at(const struct view *view, int32_t item, int node)
{
    return inverse_jacobian_in(view->cartesian, view, item, node);
}

/* NULL on a Cartesian mesh. */
KERNEL_CODE const real *inverse_jacobians_of(const struct view *view, int32_t item)
{
    return view->cartesian ? NULL : item_of(view->inverse_jacobians, item);
}

KERNEL_CODE const scalar *node_weights_of(const struct view *view)
{
    return RUN_OF(scalar, view->node_weights, 0, view->nodes);
}

KERNEL_CODE real node_volume(const struct view *view, int32_t item, int node)
{
    return OPERATOR(view->node_weights)[node] / inverse_jacobian_at(view, item, node);
}

KERNEL_CODE real volume_of(const struct view *view, int32_t item)
{
    return volume_of_element(view->nodes, node_weights_of(view), inverse_jacobians_of(view, item),
                             inverse_jacobian_at(view, item, 0));
}

KERNEL_CODE struct state mean_over(const struct view *view, int32_t item, struct node_set values)
{
    return mean_of_elements(values, node_weights_of(view), inverse_jacobians_of(view, item), true);
}

KERNEL_CODE struct state mean_state_of(const struct view *view, int32_t item)
{
    return mean_over(view, item, node_set_of(view->state, item));
}

KERNEL_CODE real potential_at(const struct view *view, int32_t item, int node)
{
    return view->potential.width ? VALUE_AT(view->potential, item, 0, node) : R(0);
}

struct face_normal {
    struct normal unit;
    real area;
};

KERNEL_CODE struct face_normal face_normal_at(const struct view *view, int32_t item, int node)
{
    struct array normals = view->normals;
    normals.width = DIMENSION + 1; /* as a constant it saves registers */
    struct vector unit = zero_vector();
    UNROLL
    for (int m = 0; m < DIMENSION; m++)
        unit.at[m] = VALUE_AT(normals, item, m, view->cartesian ? 0 : node);
    return (struct face_normal){normal_of(unit), VALUE_AT(normals, item, DIMENSION, view->cartesian ? 0 : node)};
}

/* The entry of a mortar's interpolation or projection, for one small face, in this row and column. */
KERNEL_CODE scalar mortar_entry(const struct view *view, struct array halves, int child, int row, int column)
{
    const int points = view->points;
    const scalar first = OPERATOR(halves)[(child % 2 * points + row % points) * points + column % points];
    return DIMENSION == 2 ? first
                          : first * OPERATOR(halves)[(child / 2 * points + row / points) * points + column / points];
}

/* Those of struct steady_task, in the working precision. */
struct steady_inputs {
    scalar weights[MAX_HISTORY], factors[VARIABLES], offsets[VARIABLES], inverse_size;
};

static inline struct steady_inputs steady_inputs_of(const struct steady_task *task)
{
    struct steady_inputs inputs;
    for (int i = 0; i < MAX_HISTORY; i++)
        inputs.weights[i] = (scalar)task->weights[i];
    for (int v = 0; v < VARIABLES; v++) {
        inputs.factors[v] = (scalar)task->factors[v];
        inputs.offsets[v] = (scalar)task->offsets[v];
    }
    inputs.inverse_size = (scalar)task->inverse_size;
    return inputs;
}

/* The numbers of a task, in the working precision. */
struct kernel_inputs {
    struct constants c;
    scalar state, increment, saved, motion;                                  /* of struct register_sum */
    scalar med_level, max_level, med_indicator, max_indicator, modal_energy; /* of struct refinement_limits */
    scalar kick_size, kick_mean[3], subgrid_constant;
    enum subgrid_model subgrid;
    union { /* No kernel reads both, and a GPU's launch has little room. */
        struct steady_inputs steady;
        struct tracer_bounds tracer_bounds[MAX_TRACERS];
    };
};

static inline struct kernel_inputs kernel_inputs_of(const struct stage *now, const struct kernel_task *task)
{
    struct kernel_inputs inputs = {constants_of(&now->parameters), (scalar)task->sum.state, (scalar)task->sum.increment,
                                   (scalar)task->sum.saved, (scalar)task->sum.motion};
    inputs.med_level = (scalar)task->limits.med_level;
    inputs.max_level = (scalar)task->limits.max_level;
    inputs.med_indicator = (scalar)task->limits.med_indicator;
    inputs.max_indicator = (scalar)task->limits.max_indicator;
    inputs.modal_energy = (scalar)task->limits.modal_energy;
    inputs.kick_size = (scalar)task->kick.size;
    for (int m = 0; m < 3; m++)
        inputs.kick_mean[m] = (scalar)task->kick.mean[m];
    inputs.subgrid_constant = (scalar)now->parameters.subgrid_constant;
    inputs.subgrid = now->parameters.subgrid;
    if (task->tracer_ranges)
        for (int k = 0; k < MAX_TRACERS; k++)
            inputs.tracer_bounds[k] = bounds_of(task->tracer_ranges[k]);
    else
        inputs.steady = steady_inputs_of(&task->steady);
    return inputs;
}

struct kernel_context {
    const struct view *view;
    const struct kernel_task *task;
    const struct kernel_inputs *inputs;
    real maxima[MAXIMA];
};

/* A NaN is passed over. */
KERNEL_CODE void raise_maximum(struct kernel_context *k, int which, real value)
{
    k->maxima[which] = real_max(value, k->maxima[which]);
}

/* The place of an item in the task's scratch array. */
KERNEL_CODE int32_t in_chunk(const struct kernel_context *k, int32_t item)
{
    return item - (int32_t)((uint32_t)k->task->items.first / LANES);
}
