/* The phases of entropy-stable mortars. See physics/entropy_mortars.h. A thread sums over the other side's nodes in
 * their order, so each two-point flux is evaluated twice. */
#pragma once

#include "cuda/mortar_phases.cuh"

#if CONSERVES_ENERGY
/* Face 0 is the large one. */
DEVICE struct point &mortar_point(const device_mesh &mesh, int mortar, int face, int node)
{
    return mesh.mortars.points[(static_cast<size_t>(mortar) * (1 + CHILDREN) + face) * mesh.face_nodes + node];
}

struct set_mortar_points {
    static constexpr int planes = 1 + CHILDREN;

    static DEVICE void run(const mortar_work &work, int node, int face, int mortar)
    {
        const device_mesh &mesh = work.mesh;
        const int slot = face ? small_slot(mesh, mortar, face - 1) : mesh.mortars.first_large + mortar;
        if (face && is_unused(mesh, slot))
            return;
        const struct state u = load_trace(mesh, mesh.faces.list[slot].left, node);
        mortar_point(mesh, mortar, face, node) = with_logarithms(point_of(work.c, u));
        if (!face)
            store_entry(mesh, mesh.mortars.variables, slot, node, entropy_variables_of(work.c, point_of(work.c, u)));
    }
};

/* A phase of the interpolation, on the entropy variables. */
template <class Phase>
struct of_entropy_variables {
    static constexpr int planes = Phase::planes;

    static DEVICE void run(mortar_work work, int node, int variable, int mortar)
    {
        work.data.traces = work.mesh.mortars.variables;
        work.large_is_buffered = true;
        Phase::run(work, node, variable, mortar);
    }
};

/* P_ij, and B_ij over w_i. */
struct node_link {
    real share;
    struct normal normal;
};

DEVICE node_link link_between(const device_mesh &mesh, int mortar, int child, int i, int j, face_normal n)
{
    const int points = mesh.points;
    const auto along = [&](int half, int row, int column) {
        return mesh.operators.to_half[(half * points + row) * points + column];
    };
    const real share = DIMENSION == 2
                           ? along(child, i, j)
                           : along(child % 2, i % points, j % points) * along(child / 2, i / points, j / points);
    struct vector normal = scale(share * n.area, n.unit.direction);
    for (int m = 0; mesh.mortars.defects.size && m < DIMENSION; m++)
        normal.at[m] += mesh.mortars.defects[(static_cast<size_t>(mortar) * mesh.face_nodes + j) * DIMENSION + m];
    return {share, normal_of(normal)};
}

/* D takes the place of the interpolated state. */
struct dissipate_at_small_faces {
    static constexpr int planes = CHILDREN;

    static DEVICE void run(const mortar_work &work, int node, int child, int mortar)
    {
        const device_mesh &mesh = work.mesh;
        const int slot = small_slot(mesh, mortar, child);
        if (is_unused(mesh, slot))
            return;
        const face_normal n = normal_at(mesh, slot, node);
        const struct point own = mortar_point(mesh, mortar, 1 + child, node);
        real signal = fastest_signal(work.c, own, n.unit);
        KEEP_ROLLED
        for (int j = 0; j < mesh.face_nodes; j++)
            signal = real_max(signal, fastest_signal(work.c, mortar_point(mesh, mortar, 0, j), n.unit));
        store_entry(mesh, mesh.traces, slot, node,
                    mortar_dissipation(work.c, own, load_entry(mesh, mesh.traces, slot, node),
                                       load_entry(mesh, mesh.mortars.variables, slot, node),
                                       dissipates(mesh.faces.flux) ? n.area * signal : R(0)));
    }
};

struct sum_at_small_faces {
    static constexpr int planes = CHILDREN;

    static DEVICE void run(const mortar_work &work, int node, int child, int mortar)
    {
        const device_mesh &mesh = work.mesh;
        const int slot = small_slot(mesh, mortar, child);
        if (is_unused(mesh, slot))
            return store_flux(mesh.faces.left_fluxes, slot, mesh.face_nodes, node, zero_state());
        const face_normal n = normal_at(mesh, slot, node);
        const struct point own = mortar_point(mesh, mortar, 1 + child, node);
        struct state sum = load_entry(mesh, mesh.traces, slot, node);
        coupling couplings = no_coupling();
        KEEP_ROLLED
        for (int j = 0; j < mesh.face_nodes; j++) {
            const struct point other = mortar_point(mesh, mortar, 0, j);
            const node_link link = link_between(mesh, mortar, child, node, j, n);
            sum = state_add(sum, R(1), conserving_flux(mesh.mortars.flux, work.c, own, other, link.normal));
            couplings = add_coupling(couplings, work.c.coupling_weight, own, other, link.normal);
        }
        store_flux(mesh.faces.left_fluxes, slot, mesh.face_nodes, node, with_coupling(sum, own, couplings));
    }
};

/* A rank that has the large element has all the small faces. */
struct sum_at_large_face {
    static constexpr int planes = 1;

    static DEVICE void run(const mortar_work &work, int node, int /* plane */, int mortar)
    {
        const device_mesh &mesh = work.mesh;
        const int large = mesh.mortars.first_large + mortar;
        if (mesh.faces.list[large].left.face == BUFFERED)
            return;
        const struct point own = mortar_point(mesh, mortar, 0, node);
        struct state sum = zero_state();
        coupling couplings = no_coupling();
        KEEP_ROLLED
        for (int small = 0; small < CHILDREN * mesh.face_nodes; small++) {
            const int child = small / mesh.face_nodes;
            const int i = small % mesh.face_nodes;
            const int slot = small_slot(mesh, mortar, child);
            const struct point other = mortar_point(mesh, mortar, 1 + child, i);
            const node_link link = link_between(mesh, mortar, child, i, node, normal_at(mesh, slot, i));
            const real weight = face_weight(mesh, i);
            couplings = add_coupling(couplings, work.c.coupling_weight * weight, own, other, link.normal);
            sum = state_add(sum, weight, conserving_flux(mesh.mortars.flux, work.c, other, own, link.normal));
            sum = state_add(sum, weight * link.share, load_entry(mesh, mesh.traces, slot, i));
        }
        store_flux(mesh.faces.right_fluxes, large, mesh.face_nodes, node,
                   state_scale(R(1) / face_weight(mesh, node), with_coupling(sum, own, couplings)));
    }
};

struct entropy_stable {
#if DIMENSION == 2
    using prolong = phase_list<set_mortar_points, interpolate_first, of_entropy_variables<interpolate_first>>;
#else
    using prolong = phase_list<set_mortar_points, interpolate_first, interpolate_second,
                               of_entropy_variables<interpolate_first>, of_entropy_variables<interpolate_second>>;
#endif
    using flux = phase_list<dissipate_at_small_faces, sum_at_small_faces, sum_at_large_face>;
};
#endif
