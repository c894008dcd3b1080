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
        element_limiter.bind(device, limit_elements, CONDITION_WIDTH * sizeof(real));
        measure.bind(device, measure_elements, 2 * mesh.nodes * sizeof(real));
        pack.bind(device, pack_values);
        alphas.bind(device, set_alphas);
        subcells.bind(device, subcell_terms);
        return halo.open(device, sent.size, mesh.shocks.halo_values, 1);
    }

    void state_changed() { current = false; }

    void refresh(const device_mesh &mesh, constants c)
    {
        if (!current && needs_element_values(settings))
            measure.launch_rows(mesh.nodes, mesh.elements, mesh, c);
        current = true;
    }

    void pack_halo(const device_mesh &mesh, constants c)
    {
        refresh(mesh, c);
        pack.launch_1d(static_cast<int64_t>(halo.packed.size), LAUNCH_ORDINARY, mesh, sent, halo.packed);
        halo.start_sending();
    }

    void take_halo() const { halo.take_received(); }

    void before_update(const device_mesh &mesh, constants c) const
    {
        if (!settings->shocks.enabled)
            return;
        alphas.launch_1d(mesh.elements, LAUNCH_ORDINARY, mesh, blend_rule_of(&settings->shocks.blending, mesh.points));
        subcells.launch_2d(mesh.nodes, mesh.elements, LAUNCH_ORDINARY, mesh, c, settings->shocks.flux);
    }

    void after_update(const device_mesh &mesh, constants c, double lasting)
    {
        if (settings->limiter.enabled)
            element_limiter.launch_rows(CONDITION_WIDTH, mesh.elements, mesh, c, static_cast<real>(lasting));
        state_changed();
    }

private:
    const config *settings = nullptr;
    bool current = false; /* whether the values are those of the state */
    device_span<trace> sent;
    halo_buffers<element_values> halo;
    kernel<device_mesh, constants, real> element_limiter;
    kernel<device_mesh, constants> measure;
    kernel<device_mesh, device_span<trace>, device_span<element_values>> pack;
    kernel<device_mesh, blend_rule> alphas;
    kernel<device_mesh, constants, int> subcells;
};
