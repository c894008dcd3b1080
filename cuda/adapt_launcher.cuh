/* Launches the kernels of adaptation. */
#pragma once

#include "cuda/adapt_kernels.cuh"

class adapt_launcher
{
public:
    void bind(gpu_device &owner, const staging &owners_stager, const config &case_settings, const device_mesh &mesh)
    {
        device = &owner;
        stager = &owners_stager;
        settings = &case_settings;
        indicators = owner.allocate<real>(mesh.elements);
        indicator.bind(owner, indicate);
        keeper.bind(owner, keep_elements);
        transferrer.bind(owner, transfer_families, 0, GPU_MAX_THREADS, 1);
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
        const move *next = plan->moves;
        const move *end = next + plan->move_count;
        const auto next_family = [&](size_t) {
            next = std::find_if(next, end, [](move one) { return one.kind != MOVE_KEEP; });
            return *next++;
        };
        const remap_task task = {
            stager->copy_of(plan->moves, plan->move_count),
            stager->list_of<move>(plan->family_count, next_family),
            stager->create<real>(plan->jacobians ? plan->family_count : 0, jacobians, in_ratio),
            remapped,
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
    reals indicators;
    kernel<device_mesh, measure, bool, reals> indicator;
    kernel<device_mesh, remap_task> keeper;
    kernel<device_mesh, constants, remap_task> transferrer;
};
