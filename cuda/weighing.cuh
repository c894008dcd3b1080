/* Sums of the registers of a step, for its error or the residual. */
#pragma once

#include "cuda/survey_kernel.cuh"

struct weighing_task {
    bool adds;
    real state, increment, saved;
    reals third_register, sums;
    device_span<real_bits> largest; /* if it is empty, the sums are kept */
};

KERNEL(FLUX_BLOCKS) weigh_nodes(const GRID_CONSTANT device_mesh mesh, constants c, weighing_task task)
{
    relative_change found = {};
    for (const int element : GRID_STRIDE(y, mesh.elements))
        for (const int node : along_row(mesh.nodes)) {
            const auto load = [&](reals from) { return load_state(from, element, mesh.nodes, node); };
            struct state sum = task.adds ? load(task.sums) : zero_state();
            if (task.saved != R(0))
                sum = state_add(sum, task.saved, load(task.third_register));
            sum = state_add(state_add(sum, task.state, load(mesh.state)), task.increment, load(mesh.increment));
            if (task.largest.size)
                found = with_change(found, c, load(mesh.state), sum);
            else
                store_state(task.sums, element, mesh.nodes, node, sum);
        }
    if (task.largest.size) {
        raise_bits(task.largest, 0, found.change);
        raise_bits(task.largest, 1, found.size);
    }
}

class weighing_launcher
{
public:
    void bind(gpu_device &owner, const config &settings, const device_mesh &mesh)
    {
        device = &owner;
        sums = owner.allocate<real>(settings.time.tolerance > 0 ? mesh.state.size : 0);
        found = owner.allocate<real_bits>(2);
        nodes.bind(owner, weigh_nodes);
    }

    ashlar_status weigh(const device_mesh &mesh, constants c, weighing by, reals saved, const staging &stager,
                        double *largest) const
    {
        const device_span<real_bits> result = found.part(0, largest ? found.size : 0);
        device->clear(result);
        nodes.launch_resident_rows(mesh.nodes, mesh.elements, mesh, c,
                                   {by.adds, static_cast<real>(by.state), static_cast<real>(by.increment),
                                    static_cast<real>(by.saved), saved, sums, result});
        return stager.download(largest, result, [](double, real_bits bits) {
            real value = 0;
            memcpy(&value, &bits, sizeof value);
            return static_cast<double>(value);
        });
    }

private:
    gpu_device *device = nullptr;
    reals sums;
    device_span<real_bits> found;
    kernel<device_mesh, constants, weighing_task> nodes;
};
