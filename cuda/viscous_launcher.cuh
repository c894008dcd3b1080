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
        for (int i = 0; i < STRESS_LAYERS; i++) {
            viscosity.stresses[i] = {device.allocate<real>(mesh.state.size), device.allocate<real>(mesh.traces.size)};
            channels[i] = halos[i].open(device, host_mesh, sent, viscosity.stresses[i]);
        }
        for (reals &terms : viscosity.face_terms)
            terms = device.allocate<real>(mesh.traces.size);
        large_faces.bind(device, diffuse_large_faces);
        face_terms.bind(device, set_face_terms);
        fluxes.bind(device, viscous_face_fluxes);
        if (mesh.points != 4)
            bind_elements<0, false>(device, mesh.nodes);
        else if (mesh.cartesian)
            bind_elements<4, true>(device, mesh.nodes);
        else
            bind_elements<4, false>(device, mesh.nodes);
    }

    /* MPI may have the halos after the next synchronise(). */
    void set_stresses(const device_mesh &mesh, constants c, const mortar_launcher &mortars) const
    {
        large_faces.launch_2d(mesh.face_nodes, mesh.mortars.count, LAUNCH_ORDINARY, mesh, c, viscosity);
        device_mesh diffused = view_of(mesh, viscosity.stresses[0]);
        diffused.mortars.large_is_buffered = true;
        mortars.launch_prolong(diffused, c);
        face_terms.launch_2d(mesh.face_nodes, mesh.faces.in_groups, LAUNCH_ORDINARY, mesh, c, viscosity);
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
        fluxes.launch_2d(mesh.face_nodes, mesh.faces.in_groups, LAUNCH_ORDINARY, mesh, c, viscosity);
        mortars.project_in_buffer(mesh, viscosity.face_terms[0]);
        rates.launch_rows(mesh.nodes, mesh.elements, mesh, viscosity, adding);
    }

    /* Shaped like the trace buffer. */
    reals face_fluxes() const { return viscosity.face_terms[0]; }

    static constexpr size_t SHARED_BYTES_PER_NODE = SHARED_FLUXES * sizeof(real);

private:
    template <int POINTS, bool CARTESIAN>
    void bind_elements(gpu_device &device, size_t nodes)
    {
        elements.bind(device, stresses<POINTS, CARTESIAN>, nodes * DIFFUSED * sizeof(real));
        rates.bind(device, viscous_rates<POINTS, CARTESIAN>, nodes * SHARED_BYTES_PER_NODE);
    }

    device_viscosity viscosity;
    trace_halo halos[STRESS_LAYERS];
    kernel<device_mesh, constants, device_viscosity> large_faces, face_terms, fluxes, elements;
    kernel<device_mesh, device_viscosity, bool> rates;
};
#else
struct viscous_launcher {
    static constexpr size_t SHARED_BYTES_PER_NODE = 0;
    void bind(gpu_device &, const mesh &, const device_mesh &, device_span<trace>, channel *) {}
    void set_stresses(const device_mesh &, constants, const mortar_launcher &) const {}
    void add_rates(const device_mesh &, constants, const mortar_launcher &, bool) const {}
    reals face_fluxes() const { return {}; }
};
#endif
