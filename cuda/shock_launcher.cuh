/* Launches the kernels for shocks, if the case has a use for them, and exchanges the elements' values. */
#pragma once

#include "cuda/halo_buffers.cuh"
#include "cuda/shock_kernels.cuh"

class shock_launcher
{
public:
    channel bind(gpu_device &device, const config &case_settings, const device_mesh &mesh,
                 device_span<trace> sent_traces)
    {
        settings = &case_settings;
        sent = sent_traces;
        if (!needs_element_values(settings))
            return {};
        element_limiter.bind(device, limit_elements);
        means.bind(device, average_large_elements);
        measure.bind(device, measure_elements, 2 * mesh.nodes * sizeof(real));
        pack.bind(device, pack_values);
        alphas.bind(device, set_alphas);
        subcells.bind(device, settings->shocks.flux == FLUX_llf ? subcell_terms<true> : subcell_terms<false>);
        most_rows = ROWS_PER_MULTIPROCESSOR * device.limits.multiprocessors;
        device.clear(mesh.shocks.values);
        return halo.open(device, sent.size, mesh.shocks.halo_values, 1);
    }

    void state_changed() { current = false; }

    void refresh(const device_mesh &mesh, constants c)
    {
        if (!current && settings->needs_roughness)
            measure.launch_rows(mesh.nodes, mesh.elements, mesh, c);
        if (!current && settings->limits_mortars && mesh.mortars.count > 0)
            means.launch_1d(mesh.elements, LAUNCH_ORDINARY, mesh);
        current = true;
    }

    void pack_halo(const device_mesh &mesh, constants c)
    {
        refresh(mesh, c);
        pack.launch_1d(static_cast<int64_t>(halo.packed.size), LAUNCH_ORDINARY, mesh, sent, halo.packed);
        halo.start_sending();
    }

    void take_halo() const { halo.take_received(); }

    void before_update(const device_mesh &mesh, constants c, watched_modes watched)
    {
        if (!settings->shocks.enabled)
            return;
        turn = 1 - turn;
        alphas.launch_1d(mesh.elements, LAUNCH_ORDINARY, mesh, blend_rule_of(&settings->shocks.blending, mesh.points),
                         watched, turn);
        subcells.launch_2d(mesh.nodes, std::min(mesh.elements, most_rows), LAUNCH_ORDINARY, mesh, c,
                           settings->shocks.flux, turn);
    }

    void after_update(const device_mesh &mesh, constants c, double lasting)
    {
        if (settings->limiter.enabled)
            element_limiter.launch_1d(mesh.elements, LAUNCH_ORDINARY, mesh, c, static_cast<real>(lasting));
        state_changed();
    }

private:
    /* The host does not know how many elements blend, so their grid just fills the device. */
    enum { ROWS_PER_MULTIPROCESSOR = 64 };

    int most_rows = 0, turn = 0;
    const config *settings = nullptr;
    bool current = false; /* whether the values are those of the state */
    device_span<trace> sent;
    halo_buffers<element_values> halo;
    kernel<device_mesh, constants, real> element_limiter;
    kernel<device_mesh, constants> measure;
    kernel<device_mesh, device_span<trace>, device_span<element_values>> pack;
    kernel<device_mesh, blend_rule, int, int> alphas;
    kernel<device_mesh, constants, int, int> subcells;
    kernel<device_mesh> means;
};
