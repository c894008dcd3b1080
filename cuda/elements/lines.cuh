/* The element pass for degree 3. A thread holds a line of nodes in its registers, one direction after another, and so
 * evaluates each two-point flux once. Points and sums pass between the directions in shared memory.
 *
 * Where a face's flux is not stored, both its elements evaluate it, with the same left side. That saves more in traffic
 * than it costs in arithmetic. */
#pragma once

#include "cuda/elements/update.cuh"
#include "cuda/faces/interfaces.cuh"

struct line_node {
    struct point point;
    struct state sum;
};

struct face_neighbour {
    struct link to;
    trace across;
};

/* A row's shared memory, in reals: the shock variable, the first node's density, the faces and the nodes. */
constexpr int SHARED_DENSITY = CUBIC_NODES;
constexpr int FIRST_SHARED_FACE = SHARED_DENSITY + 2;
constexpr int FIRST_SHARED_NODE = FIRST_SHARED_FACE + FACES * sizeof(face_neighbour) / sizeof(real);
constexpr int SHARED_PER_ELEMENT = FIRST_SHARED_NODE + CUBIC_NODES * sizeof(padded<line_node>) / sizeof(real);

/* FACE_FLUX is that of the faces which it evaluates. */
template <int FLUX, bool CARTESIAN, int FACE_FLUX>
struct line_work : element_grid<CUBIC> {
    constants c;
    device_stage stage;
    reals shared;

    DEVICE face_neighbour &shared_face(int number) const
    {
        return shared.part_as<face_neighbour>(FIRST_SHARED_FACE, FACES)[number];
    }

    DEVICE line_node &shared_node(int node) const
    {
        return shared.part_as<padded<line_node>>(FIRST_SHARED_NODE, CUBIC_NODES)[shuffled_node(node)].value;
    }

    DEVICE void load_faces() const
    {
        for (const int number : along_row(FACES)) {
            const struct link to = links_of(mesh)[element * FACES + number];
            shared_face(number) = {to, trace_across(faces_of(mesh)[to.slot], to)};
        }
    }

    DEVICE void load_points(int line) const
    {
        struct state states[CUBIC];
        UNROLL
        for (int i = 0; i < CUBIC; i++)
            states[i] = load_state(mesh.state, element, CUBIC_NODES, line + i * LINES);
        bool physical = true;
        UNROLL
        for (int i = 0; i < CUBIC; i++) {
            const struct point q = point_for_flux(FLUX, c, states[i]);
            shared_node(line + i * LINES).point = q;
            physical &= is_physical(q);
            if (i == 0 && line == 0)
                shared[SHARED_DENSITY] = primitives_of(q).at[0];
        }
        if (!physical)
            note_failure(mesh, element, stage.number);
    }

    /* A line in registers. Ja is `area` times the metric. */
    struct line_values {
        int direction, number, first;
        real area;
        struct vector metrics[CUBIC];
        struct point points[CUBIC];
        struct state sums[CUBIC];
    };

    DEVICE int node_of(const line_values &line, int i) const { return line.first + i * stride(line.direction); }

    DEVICE struct normal normal_between(const line_values &line, int i, int j) const
    {
        if (CARTESIAN)
            return unit_normal(line.direction);
        return normal_of(i == j ? line.metrics[i] : vector_mean(line.metrics[i], line.metrics[j]));
    }

    DEVICE void add_weak(line_values &line, real factor, int j, struct state flux) const
    {
        UNROLL
        for (int i = 0; i < CUBIC; i++)
            line.sums[i] = state_add(line.sums[i], factor * mesh.cubic.weak[i][j], flux);
    }

    DEVICE void add_volume_term(line_values &line, real factor) const
    {
        coupling couplings[CUBIC] = {};
        UNROLL
        for (int i = 0; i < CUBIC; i++) {
            const struct point &own = line.points[i];
            if (FLUX == WEAK_FORM)
                add_weak(line, factor, i, physical_flux(c, own, normal_between(line, i, i)));
            UNROLL
            for (int j = i + 1; j < CUBIC; j++) {
                const struct point &other = line.points[j];
                const struct normal n = normal_between(line, i, j);
                const real to_own = factor * mesh.cubic.split[i][j];
                const real to_other = factor * mesh.cubic.split[j][i];
                if (FLUX != WEAK_FORM) {
                    /* The 2 cancels the 1/2 of the flux's means. */
                    const struct state twice =
                        volume_flux_given_means(FLUX, c, own, other, means_for_flux(FLUX, c, own, other), times(2, n));
                    line.sums[i] = state_add(line.sums[i], R(0.5) * to_own, twice);
                    line.sums[j] = state_add(line.sums[j], R(0.5) * to_other, twice);
                }
                couplings[i] = add_coupling(couplings[i], c.coupling_weight * to_own, other, n);
                couplings[j] = add_coupling(couplings[j], c.coupling_weight * to_other, own, n);
            }
            if (CARTESIAN)
                line.sums[i] = with_coupling(c, line.sums[i], own, couplings[i]);
        }
    }

    /* With curved metrics, the sums of all four nodes do not fit in the registers beside the points. */
    DEVICE void add_curved_couplings(line_values &line, real factor, int i) const
    {
        const auto metric = [&](int j) { /* an index would put them in memory */
                                         struct vector chosen = line.metrics[0];
                                         UNROLL
                                         for (int k = 1; k < CUBIC; k++)
                                             if (k == j)
                                                 chosen = line.metrics[k];
                                         return chosen;
        };
        coupling sum = no_coupling();
        KEEP_ROLLED
        for (int j = 0; j < CUBIC; j++)
            sum = add_coupling(sum, factor * mesh.cubic.split[i][j], shared_node(node_of(line, j)).point,
                               normal_of(vector_mean(line.metrics[i], metric(j))));
        line.sums[i] = with_coupling(c, line.sums[i], shared_node(node_of(line, i)).point, sum);
    }

    DEVICE bool is_stored(struct link to) const { return to.slot >= mesh.left_fluxes.first; }

    /* The stored flux, or else the state across the face. One set of loads serves for both. */
    DEVICE struct state load_outside(const line_values &line, int end) const
    {
        const auto [to, across] = shared_face(2 * line.direction + end);
        const bool stored = is_stored(to);
        const face_values &fluxes = FLUX_SIDES > 1 && to.is_right ? mesh.right_fluxes : mesh.left_fluxes;
        const trace from = stored ? trace{to.slot - fluxes.first, BUFFERED, to.orientation} : across;
        return load_trace(mesh, {mesh.state, stored ? fluxes.values : reals(mesh.traces)}, from, line.number);
    }

    /* On a Cartesian mesh the left side is the one below. */
    DEVICE struct state evaluate_face(const line_values &line, int end, struct link to, struct state outside) const
    {
        const bool is_right = CARTESIAN ? end == 0 : to.is_right;
        const face_normal n = CARTESIAN ? face_normal{normal_between(line, 0, 0), line.area}
                                        : face_normal_at(&mesh, to.slot, in_slot(to, line.number));
        const struct point own = line.points[end * (CUBIC - 1)];
        const struct point other = point_of(c, outside);
        const struct state flux = light_flux(FACE_FLUX, c, is_right ? other : own, is_right ? own : other, n.unit);
        return state_scale(n.area, with_nonconservative(c, flux, own, other, n.unit));
    }

    DEVICE void add_face(line_values &line, int end, struct state outside) const
    {
        const struct link to = shared_face(2 * line.direction + end).to;
        if (!is_stored(to))
            outside = evaluate_face(line, end, to, outside);
        line.sums[end * (CUBIC - 1)] = state_add(line.sums[end * (CUBIC - 1)], lift(to), outside);
    }

    DEVICE void add_viscous_term([[maybe_unused]] line_values &line) const
    {
#if HAS_VISCOSITY
        if (!mesh.stresses.width)
            return;
        UNROLL
        for (int j = 0; j < CUBIC; j++) {
            const struct normal n = normal_between(line, j, j);
            const struct state flux = viscous_flux_along(stresses_at(mesh, element, CUBIC_NODES, node_of(line, j)), n);
            UNROLL
            for (int i = 0; i < CUBIC; i++)
                add_to_diffused(&line.sums[i], -line.area * mesh.cubic.weak[i][j], flux);
            if (j != 0 && j != CUBIC - 1)
                continue;
            const auto [to, across] = shared_face(2 * line.direction + (j != 0));
            if (to.slot < mesh.first_boundary)
                add_to_diffused(&line.sums[j], (j ? -line.area : line.area) * mesh.lift,
                                state_mean(flux, viscous_flux_along(stress_trace(mesh, across, line.number), n)));
            else
                add_to_diffused(&line.sums[j], -lift(to),
                                load_entry(mesh, mesh.face_terms_x, to.slot, in_slot(to, line.number)));
        }
#endif
    }

    /* That hides the latency, where there are registers for it. */
    static constexpr bool LOADS_AHEAD = (CARTESIAN && DIMENSION == 3) || HEAVY_BLOCKS > 1;

    DEVICE void sweep(int direction, int number) const
    {
        line_values line;
        line.direction = direction;
        line.number = number;
        line.first = line_start(direction, number);
        line.area = CARTESIAN ? cell_area(mesh, element, direction) : R(1);
        struct state outside[2];
        UNROLL
        for (int end = 0; end < 2; end++)
            if (LOADS_AHEAD)
                outside[end] = load_outside(line, end);
        if (!CARTESIAN)
            set_line_metrics(mesh, CUBIC_NODES, element, direction, line.first, stride(direction), line.metrics);
        UNROLL
        for (int i = 0; i < CUBIC; i++)
            line.sums[i] = direction > 0 ? shared_node(node_of(line, i)).sum : zero_state();
        const real factor = line.area * (R(1) - alpha_at(mesh, element));
        if constexpr (!CARTESIAN && HAS_NONCONSERVATIVE_TERMS) {
            UNROLL
            for (int i = 0; i < CUBIC; i++)
                add_curved_couplings(line, c.coupling_weight * factor, i);
        }
        UNROLL
        for (int i = 0; i < CUBIC; i++)
            line.points[i] = shared_node(node_of(line, i)).point;
        add_volume_term(line, factor);
        add_viscous_term(line);
        UNROLL
        for (int i = 1; i < CUBIC - 1; i++)
            shared_node(node_of(line, i)).sum = line.sums[i];
        UNROLL
        for (int end = 0; end < 2; end++) {
            add_face(line, end, LOADS_AHEAD ? outside[end] : load_outside(line, end));
            shared_node(node_of(line, end * (CUBIC - 1))).sum = line.sums[end * (CUBIC - 1)];
        }
    }

    DEVICE void update(int line) const
    {
        const real alpha = alpha_at(mesh, element);
        const real density = shared[SHARED_DENSITY];
        registers before[CUBIC];
        UNROLL
        for (int i = 0; i < CUBIC; i++)
            before[i] = load_registers(mesh, stage.weights, element, CUBIC_NODES, line + i * LINES);
        UNROLL
        for (int i = 0; i < CUBIC; i++) {
            const int node = line + i * LINES;
            struct state sum = shared_node(node).sum;
            if (alpha > R(0))
                sum = state_add(sum, alpha, load_state(mesh.subcells, element, CUBIC_NODES, node));
            shared[node] = update_node(
                mesh, c, stage, element, CUBIC_NODES, node, before[i],
                change_at<CARTESIAN>(mesh, stage.step_in(mesh, element), element, CUBIC_NODES, node, sum), density);
        }
    }
};

/* It needs a thread for each line. */
template <int FLUX, bool CARTESIAN, int FACE_FLUX = FLUX_llf>
KERNEL_OF(LINE_THREADS, IS_LIGHT<CARTESIAN> ? 3 : 1)
update_lines(const GRID_CONSTANT device_mesh mesh, constants c, device_stage stage)
{
    const reals shared = shared_row<real>(SHARED_PER_ELEMENT);
    const int line = static_cast<int>(threadIdx.x);
    for (const int row : rows_in_step(mesh.group.count)) {
        const int element = element_at(mesh, row);
        const line_work<FLUX, CARTESIAN, FACE_FLUX> work = {{mesh, element}, c, stage, shared};
        const bool present = element < mesh.elements;
        if (present) {
            work.load_faces();
            work.load_points(line);
        }
        UNROLL
        for (int direction = 0; direction < DIMENSION; direction++) {
            __syncthreads();
            if (present)
                work.sweep(direction, line);
        }
        if (present)
            work.update(line);
        if (stage.measures(mesh))
            modal_energy_work<CUBIC>{{mesh, element}, shared}.measure(c, mesh.next, mesh.next_modal_energies);
        else
            __syncthreads();
    }
}
