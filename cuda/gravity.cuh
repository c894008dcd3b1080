/* Gravity in the elements and at mortars. See physics/gravity.h.
 *     dm/dt -= rho grad phi,   dE/dt -= m . grad phi */
#pragma once

#include "cuda/mortar_launcher.cuh"

#if HAS_GRAVITY
struct device_gravity {
    reals heights; /* [mortar][large face, then each small one][face node] */
    reals balance; /* shaped like the trace buffer */
    device_span<atmosphere> atmospheres;
};

DEVICE struct point point_with_logarithms(const device_mesh &mesh, constants c, int element, int node)
{
    return with_logarithms(point_of(c, load_state(mesh.state, element, mesh.nodes, node)));
}

/* With self-gravity, for the faces that a node lies on. */
DEVICE struct state with_face_jumps(struct state sum, const element_grid<0> &grid, int node, real density)
{
    const device_mesh &mesh = grid.mesh;
    KEEP_ROLLED
    for (int direction = 0; mesh.potential_jumps.size && direction < DIMENSION; direction++) {
        const int i = node / grid.stride(direction) % mesh.points;
        if (i != 0 && i != mesh.points - 1)
            continue;
        const int face = grid.element * FACES + 2 * direction + (i != 0);
        const int line = grid.line_through(direction, node);
        const struct link to = mesh.faces.links[face];
        sum = with_potential_jump(sum, density, (to.is_right ? R(-1) : R(1)) * mass_in(grid.stored_flux(to, line)),
                                  scale(i ? R(1) : R(-1), any_metric(mesh, grid.element, direction, node)),
                                  mesh.operators.lift *
                                      mesh.potential_jumps[static_cast<size_t>(face) * mesh.face_nodes + line]);
    }
    return sum;
}

/* A row's shared memory holds its element's densities and their logarithms. Subcells add their own share. */
KERNEL(FLUX_BLOCKS)
gravity_rates(const GRID_CONSTANT device_mesh mesh, constants c, bool adding)
{
    const reals shared = shared_row<real>(2 * mesh.nodes);
    for (const int element : rows_in_step(mesh.elements)) {
        const int nodes = element < mesh.elements ? mesh.nodes : 0;
        for (const int node : along_row(nodes)) {
            const struct point q = point_with_logarithms(mesh, c, element, node);
            shared[node] = q.density;
            shared[nodes + node] = q.log_density;
        }
        __syncthreads();
        for (const int node : along_row(nodes)) {
            struct point own = point_of(c, load_state(mesh.state, element, nodes, node));
            own.log_density = shared[nodes + node];
            const reals potential = mesh.potential.part(static_cast<size_t>(element) * nodes, nodes);
            struct vector weight = zero_vector();
            each_line_node(mesh, node, [&](int direction, int entry, int at) {
                struct point other = {};
                other.density = shared[at];
                other.log_density = shared[nodes + at];
                const real share =
                    mesh.operators.split[entry] * gravity_between(own, other, potential[at] - potential[node], false);
                weight = add(weight, scale(share, vector_mean(any_metric(mesh, element, direction, node),
                                                              any_metric(mesh, element, direction, at))));
            });
            const struct state inside = with_gravity(zero_state(), own, scale(R(1) - alpha_at(mesh, element), weight));
            add_rate(mesh, element, node, adding,
                     state_scale(R(-1), with_face_jumps(inside, {mesh, element}, node, own.density)));
        }
        __syncthreads();
    }
}

DEVICE real height_at(const device_mesh &mesh, device_gravity gravity, int mortar, int face, int node)
{
    return gravity.heights[(static_cast<size_t>(mortar) * (1 + CHILDREN) + face) * mesh.face_nodes + node];
}

/* One thread does a large face, with the CPU's code. */
KERNEL(1) remove_atmospheres(const GRID_CONSTANT device_mesh mesh, constants c, device_gravity gravity)
{
    const int nodes = mesh.face_nodes;
    for (const int mortar : GRID_STRIDE(x, mesh.mortars.count)) {
        const int slot = mesh.mortars.first_large + mortar;
        for (int node = 0; node < nodes; node++)
            store_entry(mesh, mesh.traces, slot, node, load_trace(mesh, mesh.faces.list[slot].left, node));
        real *states = mesh.traces.run(value_index(slot + mesh.faces.buffer_shift, nodes, 0, 0), VARIABLES * nodes);
        gravity.atmospheres[mortar] =
            remove_atmosphere(c, {states, 1, nodes, 0, 1, nodes},
                              gravity.heights.run(static_cast<size_t>(mortar) * (1 + CHILDREN) * nodes, nodes));
    }
}

KERNEL(FLUX_BLOCKS) restore_atmospheres(const GRID_CONSTANT device_mesh mesh, constants c, device_gravity gravity)
{
    for (const int mortar : GRID_STRIDE(z, mesh.mortars.count))
        for (const int child : GRID_STRIDE(y, int{CHILDREN}))
            for (const int node : GRID_STRIDE(x, mesh.face_nodes)) {
                const int slot = small_slot(mesh, mortar, child);
                const atmosphere fitted = gravity.atmospheres[mortar];
                const real stratified = stratification(fitted, height_at(mesh, gravity, mortar, 1 + child, node));
                const face_normal n = normal_at(mesh, slot, node);
                store_entry(mesh, mesh.traces, slot, node,
                            scale_gas(c, stratified, load_entry(mesh, mesh.traces, slot, node)));
                store_entry(mesh, gravity.balance, slot, node, atmosphere_flux(fitted, stratified, n.unit, n.area));
            }
}

KERNEL(FLUX_BLOCKS) balance_large_faces(const GRID_CONSTANT device_mesh mesh, device_gravity gravity)
{
    for (const int mortar : rows_in_step(mesh.mortars.count)) {
        run_in_row<project_phases>(row_work(mesh, {}, mortar).projecting(gravity.balance));
        for (const int node : along_row(mortar < mesh.mortars.count ? mesh.face_nodes : 0)) {
            const int slot = mesh.mortars.first_large + mortar;
            const atmosphere fitted = gravity.atmospheres[mortar];
            const face_normal n = normal_at(mesh, slot, node);
            const struct state excess =
                state_add(load_entry(mesh, gravity.balance, slot, node), R(1),
                          atmosphere_flux(fitted, stratification(fitted, height_at(mesh, gravity, mortar, 0, node)),
                                          n.unit, n.area));
            store_flux(mesh.faces.right_fluxes, slot, mesh.face_nodes, node,
                       state_jump(excess, load_flux(mesh.faces.right_fluxes, slot, mesh.face_nodes, node)));
        }
    }
}

class gravity_launcher
{
public:
    void bind(gpu_device &device, const staging &stager, const formula &potential, const mesh &host,
              const device_mesh &mesh)
    {
        rates.bind(device, gravity_rates, 2 * mesh.nodes * sizeof(real));
        if (!potential.outputs)
            return;
        gravity.heights =
            stager.create<real>(mesh.mortars.count, (1 + CHILDREN) * host.face_nodes, [&](int32_t mortar, double *to) {
                potential_on_mortar(&potential, &host, mortar, to);
            });
        gravity.balance = device.allocate<real>(mesh.traces.size);
        gravity.atmospheres = device.allocate<atmosphere>(mesh.mortars.count);
        remove.bind(device, remove_atmospheres);
        restore.bind(device, restore_atmospheres);
        balance.bind(device, balance_large_faces, half_values_per_mortar(mesh.face_nodes) * sizeof(real));
    }

    void prolong(device_mesh mesh, constants c, const mortar_launcher &mortars) const
    {
        remove.launch_1d(mesh.mortars.count, LAUNCH_ORDINARY, mesh, c, gravity);
        mesh.mortars.large_is_buffered = true;
        mortars.launch_prolong(mesh, c);
        restore.launch_3d(mesh.face_nodes, CHILDREN, mesh.mortars.count, LAUNCH_ORDINARY, mesh, c, gravity);
    }

    void after_mortar_flux(const device_mesh &mesh) const
    {
        balance.launch_rows(VARIABLES * mesh.face_nodes, mesh.mortars.count, mesh, gravity);
    }

    void add_rates(const device_mesh &mesh, constants c, bool adding) const
    {
        rates.launch_rows(mesh.nodes, mesh.elements, mesh, c, adding);
    }

private:
    device_gravity gravity;
    kernel<device_mesh, constants, bool> rates;
    kernel<device_mesh, constants, device_gravity> remove, restore;
    kernel<device_mesh, device_gravity> balance;
};
#else
struct gravity_launcher {
    void bind(gpu_device &, const staging &, const formula &, const mesh &, const device_mesh &) {}
    void prolong(const device_mesh &, constants, const mortar_launcher &) const {}
    void after_mortar_flux(const device_mesh &) const {}
    void add_rates(const device_mesh &, constants, bool) const {}
};
#endif
