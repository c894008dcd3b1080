/* Launches the kernels of adaptation. */
#pragma once

#include "cuda/adapt_kernels.cuh"

class adapt_launcher
{
public:
    void bind(gpu_device &owner, const staging &owners_stager, const config &case_settings,
              const struct mesh &host_mesh)
    {
        host = &host_mesh;
        device = &owner;
        stager = &owners_stager;
        settings = &case_settings;
        indicators = owner.allocate<real>(host_mesh.elements);
        indicator.bind(owner, indicate);
        keeper.bind(owner, keep_elements);
        transferrer.bind(owner, transfer_families, sizeof(shared_notes), GPU_MAX_THREADS, 1);
    }

    reals measure_elements(const device_mesh &mesh, measure which) const
    {
        indicator.launch_1d(mesh.elements, LAUNCH_ORDINARY, mesh, which, settings->adapt.indicator == INDICATOR_LOEHNER,
                            indicators);
        return indicators;
    }

    /* Returns the state on the new elements. */
    reals remap(const device_mesh &mesh, const remapping *plan) const
    {
        const size_t jacobians = static_cast<size_t>(FAMILY_SIZE + 1) * mesh.nodes;
        /* J itself may be out of single precision's range. */
        const auto in_ratio = [&](int32_t family, double *to) {
            const double *first = &plan->jacobians[family * jacobians];
            std::transform(first, first + jacobians, to, [&](double jacobian) { return jacobian / *first; });
        };
        const reals remapped =
            device->allocate<real>(static_cast<size_t>(plan->element_count) * VARIABLES * mesh.nodes);
        const auto move_of = [&](size_t family) {
            /* The moves before a family's, which keep their elements, have its number too. */
            return std::partition_point(plan->moves, plan->moves + plan->move_count,
                                        [&](move one) { return static_cast<size_t>(one.family) <= family; })[-1];
        };
        const auto potential = [&](int32_t family, double *to) {
            potential_in_family(&settings->potential, host, plan, move_of(family), to);
        };
        const auto background = [&](int32_t family, double *to) {
            background_in_family(settings, host, plan, move_of(family), to);
        };
        const remap_task task = {
            stager->copy_of(plan->moves, plan->move_count),
            stager->list_of<move>(plan->family_count, move_of),
            stager->create<real>(plan->jacobians ? plan->family_count : 0, jacobians, in_ratio),
            stager->create<real>(settings->potential.outputs ? plan->family_count : 0, jacobians, potential),
            stager->create<real>(settings->background.outputs ? plan->family_count : 0, 3 * jacobians, background),
            remapped,
            settings->plain_transfers,
            settings->limiter.enabled,
        };
        keeper.launch_2d(mesh.nodes, plan->move_count, LAUNCH_ORDINARY, mesh, task);
        transferrer.launch_rows(FAMILY_SIZE * VARIABLES, plan->family_count, mesh, constants_of(&settings->parameters),
                                task);
        return remapped;
    }

private:
    gpu_device *device = nullptr;
    const staging *stager = nullptr;
    const config *settings = nullptr;
    const struct mesh *host = nullptr;
    reals indicators;
    kernel<device_mesh, measure, bool, reals> indicator;
    kernel<device_mesh, remap_task> keeper;
    kernel<device_mesh, constants, remap_task> transferrer;
};
