/* The mortar kernels. Their variants differ in what separates the phases: a grid sync, a launch or a block barrier.
 *
 * Each sweep is a loop of its own, and the barriers stand between the loops, so every thread reaches every barrier. */
#pragma once

#include "cuda/mortar_phases.cuh"

struct sweep_3d {
    template <class Phase>
    static DEVICE void run(const mortar_work &work)
    {
        for (const int mortar : GRID_STRIDE(z, work.mesh.mortars.count))
            for (const int plane : GRID_STRIDE(y, Phase::planes))
                for (const int node : GRID_STRIDE(x, work.mesh.face_nodes))
                    Phase::run(work, node, plane, mortar);
    }
    static DEVICE void barrier() { cooperative_groups::this_grid().sync(); }
};

/* Folds the planes into y. That suits phases whose numbers of planes differ. */
struct sweep_2d : sweep_3d {
    template <class Phase>
    static DEVICE void run(const mortar_work &work)
    {
        for (const int node : GRID_STRIDE(x, work.mesh.face_nodes))
            for (const int row : GRID_STRIDE(y, work.mesh.mortars.count * Phase::planes))
                Phase::run(work, node, row % Phase::planes, row / Phase::planes);
    }
};

/* Folds the nodes in too, so that every warp is full at every degree. */
struct sweep_1d : sweep_3d {
    template <class Phase>
    static DEVICE void run(const mortar_work &work)
    {
        const int nodes = work.mesh.face_nodes;
        for (const int64_t i : GRID_STRIDE(x, static_cast<int64_t>(work.mesh.mortars.count) * Phase::planes * nodes)) {
            const int row = static_cast<int>(i / nodes);
            Phase::run(work, static_cast<int>(i - static_cast<int64_t>(row) * nodes), row % Phase::planes,
                       row / Phase::planes);
        }
    }
};

/* One row of a block does all of work.first_mortar. */
struct sweep_row {
    template <class Phase>
    static DEVICE void run(const mortar_work &work)
    {
        const int nodes = work.mesh.face_nodes;
        for (const int i : along_row(work.first_mortar < work.mesh.mortars.count ? Phase::planes * nodes : 0))
            Phase::run(work, i % nodes, i / nodes, work.first_mortar);
    }
    static DEVICE void barrier() { __syncthreads(); }
};

template <class Sweep, class First, class... Rest>
DEVICE void run_phases(const mortar_work &work, phase_list<First, Rest...> /* phases */)
{
    Sweep::template run<First>(work);
    ((Sweep::barrier(), Sweep::template run<Rest>(work)), ...);
}

template <class Sweep>
DEVICE void run_limiter(const mortar_work &work)
{
    if (!limits_mortars(work.mesh))
        return;
    run_phases<Sweep>(work, limit_phases{});
    Sweep::barrier();
}

KERNEL(COPY_BLOCKS) prolong2mortars(const GRID_CONSTANT device_mesh mesh, constants c, reals halves)
{
    run_phases<sweep_3d>({mesh, c, halves, 0}, prolong_phases{});
}

KERNEL(FLUX_BLOCKS) mortar_flux(const GRID_CONSTANT device_mesh mesh, constants c, reals halves)
{
    run_limiter<sweep_2d>({mesh, c, halves, 0});
    run_phases<sweep_2d>({mesh, c, halves, 0}, flux_phases{});
}

KERNEL(FLUX_BLOCKS) mortars_fused(const GRID_CONSTANT device_mesh mesh, constants c, reals halves)
{
    run_phases<sweep_1d>({mesh, c, halves, 0}, prolong_phases{});
    sweep_1d::barrier();
    run_limiter<sweep_1d>({mesh, c, halves, 0});
    run_phases<sweep_1d>({mesh, c, halves, 0}, flux_phases{});
}

template <class Phase>
KERNEL((std::is_same_v<Phase, small_face_fluxes> || std::is_same_v<Phase, limit_flagged> ? FLUX_BLOCKS : COPY_BLOCKS))
mortar_phase(const GRID_CONSTANT device_mesh mesh, constants c, reals halves)
{
    sweep_3d::run<Phase>({mesh, c, halves, 0});
}

static __host__ __device__ inline int half_values_per_mortar(int face_nodes)
{
    return DIMENSION == 2 ? 0 : 2 * VARIABLES * face_nodes;
}

DEVICE mortar_work row_work(const device_mesh &mesh, constants c, int mortar)
{
    return {mesh, c, shared_row<real>(half_values_per_mortar(mesh.face_nodes)), mortar};
}

/* Some phases of one row's mortar, whose results the whole row may then read. */
template <class Phases>
DEVICE void run_in_row(const mortar_work &work)
{
    run_phases<sweep_row>(work, Phases{});
    __syncthreads();
}

template <class Phases>
KERNEL((std::is_same_v<Phases, flux_phases> ? FLUX_BLOCKS : COPY_BLOCKS))
mortars_in_blocks(const GRID_CONSTANT device_mesh mesh, constants c, reals /* halves */)
{
    for (const int mortar : rows_in_step(mesh.mortars.count)) {
        const mortar_work work = row_work(mesh, c, mortar);
        if constexpr (std::is_same_v<Phases, flux_phases>)
            run_limiter<sweep_row>(work);
        run_in_row<Phases>(work);
    }
}
