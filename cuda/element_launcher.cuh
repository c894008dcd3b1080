/* Launches the chosen element kernel, and gives the state's buffers their turns. */
#pragma once

#include "cuda/line_kernel.cuh"
#include "cuda/node_kernel.cuh"

template <int FLUX>
element_function element_kernel_for(bool by_lines, bool cartesian)
{
    if (by_lines)
        return cartesian ? update_lines<FLUX, true> : update_lines<FLUX, false>;
    return cartesian ? update_nodes<FLUX, true> : update_nodes<FLUX, false>;
}

inline element_function element_kernel_for(int flux, bool by_lines, bool cartesian)
{
#define ELEMENT_KERNEL_CASE(name, needs_logarithms) \
    if (flux == FLUX_##name)                        \
        return element_kernel_for<FLUX_##name>(by_lines, cartesian);
    VOLUME_FLUXES(ELEMENT_KERNEL_CASE)
    return element_kernel_for<WEAK_FORM>(by_lines, cartesian);
}

class element_launcher
{
public:
    static size_t shared_bytes(const config &settings, int nodes)
    {
        return sizeof(real) *
               (element_kernel_of(&settings) == ELEMENTS_NODES ? SHARED_PER_NODE * nodes : SHARED_PER_ELEMENT);
    }

    void bind(gpu_device &device, const config &settings, const device_mesh &mesh)
    {
        const element_variant variant = element_kernel_of(&settings);
        const bool by_lines = variant != ELEMENTS_NODES;
        const int node_threads = !mesh.cartesian && IS_CROWDED<false> ? CROWDED_THREADS : GPU_MAX_THREADS;
        width = by_lines ? int{LINES} : mesh.nodes;
        elements.bind(device, element_kernel_for(settings.volume_flux, by_lines, mesh.cartesian),
                      shared_bytes(settings, mesh.nodes), by_lines ? LINE_THREADS : node_threads);
        saved = device.allocate<real>(saves_steps(&settings) ? mesh.state.size : 0);
        spare = device.allocate<real>(variant == ELEMENTS_WHOLE ? mesh.state.size : 0);
    }

    /* A stage that saves the state writes elsewhere, and so copies nothing. So does one that reads its neighbours. */
    void launch(device_mesh &mesh, constants c, const struct stage *now)
    {
        reals &target = now->saves ? saved : spare.size ? spare : mesh.state;
        mesh.next = target;
        elements.launch_rows(width, mesh.elements, mesh, c, {now->number, weights_of(now)});
        if (now->advance != 0)
            std::swap(mesh.state, target);
    }

    reals saved_state() const { return saved; }
    void restore_saved(device_mesh &mesh) { std::swap(mesh.state, saved); }

private:
    enum { LINE_THREADS = 64 };

    int width = 0;
    reals saved, spare;
    kernel<device_mesh, constants, device_stage> elements;
};
