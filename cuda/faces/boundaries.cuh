/* Fluxes on boundaries.
 *     F* = area flux(inner, outer, n), or a wall's own flux */
#pragma once

#include "cuda/layout/storage.cuh"

/* Boundary faces are few, so a thread may have all the registers that it wants. */
KERNEL(1) boundary_fluxes(const GRID_CONSTANT device_mesh mesh, constants c)
{
    for (const int i : GRID_STRIDE(y, mesh.first_small - mesh.first_boundary))
        for (const int node : GRID_STRIDE(x, mesh.face_nodes)) {
            const int slot = mesh.first_boundary + i;
            const boundary_rule rule = boundary_rule_at(&mesh, slot);
            const struct state inner = load_trace(mesh, faces_of(mesh)[slot].left, node);
            const face_normal n = face_normal_at(&mesh, slot, node);
            const struct state flux =
                has_boundary_flux(rule)
                    ? state_scale(n.area, boundary_flux(c, rule, inner, given_state(&mesh, rule, slot, node), n.unit))
                    : face_flux(rule.flux, c, inner, outer_state_at(&mesh, c, rule, nullptr, slot, node, inner), n.unit,
                                n.area)
                          .left;
            store_flux(mesh.left_fluxes, slot, mesh.face_nodes, node, impermeable_if_mirror(rule, flux));
        }
}

inline void boundaries_pass(gpu &self, constants c, group /* part */, const struct stage * /* now */)
{
    const device_mesh &mesh = self.on_device;
    bound(self.device, boundary_fluxes)
        .launch_2d(mesh.face_nodes, mesh.first_small - mesh.first_boundary, LAUNCH_ORDINARY, mesh, c);
}
