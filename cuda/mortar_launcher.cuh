/* Launches the chosen variant of the mortar kernels. */
#pragma once

#include "cuda/mortar_kernels.cuh"

using mortar_kernel = kernel<device_mesh, constants, reals>;

/* One launch for each phase. */
template <class List>
class split_kernels;

template <class... Phases>
class split_kernels<phase_list<Phases...>>
{
public:
    void bind(gpu_device &device)
    {
        mortar_kernel *next = kernels;
        (next++->bind(device, mortar_phase<Phases>), ...);
    }

    void launch(const device_mesh &mesh, constants c, reals halves) const
    {
        const mortar_kernel *next = kernels;
        (next++->launch_3d(mesh.face_nodes, Phases::planes, mesh.mortars.count, LAUNCH_ORDINARY, mesh, c, halves), ...);
    }

private:
    mortar_kernel kernels[sizeof...(Phases)];
};

class mortar_launcher
{
public:
    /* Returns the variant that will run. Gravity needs the prolongation alone. */
    mortar_variant bind(gpu_device &device, const device_mesh &mesh, mortar_variant wanted, bool has_gravity)
    {
        variant = wanted != MORTARS_BLOCK && !device.launches_cooperatively ? MORTARS_SPLIT : wanted;
        variant = variant == MORTARS_FUSED && has_gravity ? MORTARS_COOPERATIVE : variant;
        const size_t half_values = half_values_per_mortar(mesh.face_nodes);
        if (variant != MORTARS_BLOCK)
            halves = device.allocate<real>(half_values * mesh.mortars.count);

        if (variant == MORTARS_COOPERATIVE) {
            prolong.bind(device, prolong2mortars);
            flux.bind(device, mortar_flux);
        } else if (variant == MORTARS_FUSED) {
            flux.bind(device, mortars_fused);
        } else if (variant == MORTARS_BLOCK) {
            prolong.bind(device, mortars_in_blocks<prolong_phases>, half_values * sizeof(real));
            flux.bind(device, mortars_in_blocks<flux_phases>, half_values * sizeof(real));
        } else {
            split_prolong.bind(device);
            split_limit.bind(device);
            split_flux.bind(device);
        }
        return variant;
    }

    /* The fused variant does this in launch_flux. */
    void launch_prolong(const device_mesh &mesh, constants c) const
    {
        if (variant == MORTARS_COOPERATIVE)
            prolong.launch_3d(mesh.face_nodes, VARIABLES, mesh.mortars.count, LAUNCH_COOPERATIVE, mesh, c, halves);
        else if (variant == MORTARS_BLOCK)
            prolong.launch_rows(VARIABLES * mesh.face_nodes, mesh.mortars.count, mesh, c, halves);
        else if (variant == MORTARS_SPLIT)
            split_prolong.launch(mesh, c, halves);
    }

    void launch_flux(const device_mesh &mesh, constants c) const
    {
        const int planes = std::max<int>(VARIABLES, CHILDREN);
        const int64_t rows = static_cast<int64_t>(mesh.mortars.count) * planes;
        if (variant == MORTARS_SPLIT && limits_mortars(mesh))
            split_limit.launch(mesh, c, halves);
        if (variant == MORTARS_COOPERATIVE)
            flux.launch_2d(mesh.face_nodes, rows, LAUNCH_COOPERATIVE, mesh, c, halves);
        else if (variant == MORTARS_FUSED)
            flux.launch_1d(rows * mesh.face_nodes, LAUNCH_COOPERATIVE, mesh, c, halves);
        else if (variant == MORTARS_BLOCK)
            flux.launch_rows(CHILDREN * mesh.face_nodes, mesh.mortars.count, mesh, c, halves);
        else
            split_flux.launch(mesh, c, halves);
    }

private:
    mortar_variant variant = MORTARS_SPLIT;
    reals halves;
    mortar_kernel prolong, flux;
    split_kernels<prolong_phases> split_prolong;
    split_kernels<limit_phases> split_limit;
    split_kernels<flux_phases> split_flux;
};
