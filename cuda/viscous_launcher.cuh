/* Launches the viscous kernels. The halo and the mortars treat each layer of stresses as they treat the solution. */
#pragma once

#include "cuda/mortar_launcher.cuh"
#include "cuda/trace_halo.cuh"

#if HAS_VISCOSITY
#include "cuda/viscous_kernels.cuh"

class viscous_launcher
{
public:
    void bind(gpu_device &device, const mesh &host_mesh, const device_mesh &mesh, device_span<trace> sent,
              channel *channels)
    {
        host = &host_mesh;
        for (int i = 0; i < STRESS_LAYERS; i++) {
            viscosity.stresses[i] = {device.allocate<real>(mesh.state.size), device.allocate<real>(mesh.traces.size)};
            channels[i] = halos[i].open(device, host_mesh, sent, viscosity.stresses[i]);
        }
        for (reals &terms : viscosity.face_terms)
            terms = device.allocate<real>(mesh.traces.size);
        large_faces.bind(device, diffuse_large_faces);
        face_terms.bind(device, set_face_terms);
        fluxes.bind(device, viscous_face_fluxes);
        elements.bind(device, stresses, VARIABLES * mesh.nodes * sizeof(real));
        rates.bind(device, viscous_rates);
    }

    /* MPI may have the halos after the next synchronise(). */
    void set_stresses(const device_mesh &mesh, constants c, const mortar_launcher &mortars) const
    {
        launch(large_faces, mesh, c, {host->faces.large});
        device_mesh diffused = view_of(mesh, viscosity.stresses[0]);
        diffused.mortars.large_is_buffered = true;
        mortars.launch_prolong(diffused, c);
        on_stored_faces(face_terms, mesh, c);
        for (const reals &terms : viscosity.face_terms)
            mortars.project_in_buffer(mesh, terms);
        elements.launch_rows(mesh.nodes, mesh.elements, mesh, c, viscosity);
        for (const trace_halo &halo : halos)
            halo.start_sending(mesh);
    }

    void add_rates(const device_mesh &mesh, constants c, const mortar_launcher &mortars, bool adding) const
    {
        for (int i = 0; i < STRESS_LAYERS; i++) {
            halos[i].take_received();
            mortars.launch_prolong(view_of(mesh, viscosity.stresses[i]), c);
        }
        on_stored_faces(fluxes, mesh, c);
        mortars.project_in_buffer(mesh, viscosity.face_terms[0]);
        rates.launch_2d(mesh.nodes, mesh.elements, LAUNCH_ORDINARY, mesh, viscosity, adding);
    }

    /* Shaped like the trace buffer. */
    reals face_fluxes() const { return viscosity.face_terms[0]; }

private:
    using face_kernel = kernel<device_mesh, constants, device_viscosity, stored_faces>;

    void launch(const face_kernel &which, const device_mesh &mesh, constants c, stored_faces task) const
    {
        which.launch_2d(mesh.face_nodes, task.slots.count, LAUNCH_ORDINARY, mesh, c, viscosity, task);
    }

    void on_stored_faces(const face_kernel &which, const device_mesh &mesh, constants c) const
    {
        for (int section = 0; section < host->config->boundary_count; section++)
            launch(which, mesh, c, {host->faces.boundaries[section], false, host->config->boundaries[section].rule});
        for (int child = 0; child < CHILDREN; child++)
            launch(which, mesh, c, {host->faces.small[child], true});
    }

    const mesh *host = nullptr;
    device_viscosity viscosity;
    trace_halo halos[STRESS_LAYERS];
    face_kernel large_faces, face_terms, fluxes;
    kernel<device_mesh, constants, device_viscosity> elements;
    kernel<device_mesh, device_viscosity, bool> rates;
};
#else
struct viscous_launcher {
    void bind(gpu_device &, const mesh &, const device_mesh &, device_span<trace>, channel *) {}
    void set_stresses(const device_mesh &, constants, const mortar_launcher &) const {}
    void add_rates(const device_mesh &, constants, const mortar_launcher &, bool) const {}
    reals face_fluxes() const { return {}; }
};
#endif
