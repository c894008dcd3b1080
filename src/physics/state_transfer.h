/* What goes around the transfer of a gas. The heat is moved in place of the total energy, since the truncation error
 * of the other energies would swamp a small pressure. Under gravity only the departure from the atmosphere is moved.
 * All totals are kept, but for what a background field holds. */
#pragma once

#include "physics/family.h"
#include "physics/pointwise.h"

/* Of the old nodes. */
struct transfer_notes {
    struct kept_mean kept[VARIABLES];
    real other_energy, least_density;
#if HAS_GRAVITY
    struct atmosphere atmosphere;
    struct state means;
#endif
};

/* The nodes of a generation, counted through. */
struct kin {
    struct node_set set;
    int count;
    const real *weights, *jacobians, *potential, *background;
    real volume;
};

POINTWISE struct kin kin_of(const struct family *family, bool children)
{
    const struct generation members = generation_of(family, children);
    const int nodes = family_nodes(family);
    struct kin kin = {{members.values, members.count, nodes, VARIABLES * nodes, 1, nodes},
                      members.count * nodes,
                      family->weights,
                      members.jacobians,
                      family->potential && children ? &family->potential[nodes] : family->potential,
                      family->background && children ? &family->background[COMPONENTS * nodes] : family->background,
                      R(0)};
    for (int i = 0; i < kin.count; i++)
        kin.volume += weight_of_node(kin.set, kin.weights, kin.jacobians, i);
    return kin;
}

POINTWISE real share_of_node(const struct kin *kin, int i)
{
    return weight_of_node(kin->set, kin->weights, kin->jacobians, i) / kin->volume;
}

POINTWISE struct state state_of_kin(const struct kin *kin, int i)
{
    return node_state(kin->set, i / kin->set.nodes, i % kin->set.nodes);
}

POINTWISE void set_state_of_kin(const struct kin *kin, int i, struct state u)
{
    set_node_state(kin->set, i / kin->set.nodes, i % kin->set.nodes, u);
}

#if HAS_GRAVITY
/* Of the densities and the momentum, and of what stands in the place ENERGY. */
POINTWISE struct stratification shapes_at(struct constants c, struct atmosphere atmosphere, real potential)
{
    struct stratification at = stratification_at(atmosphere, potential);
    if (EVOLVES_ENTROPY)
        at.pressure = GASES > 1 ? at.density : real_pow(at.pressure, R(1) / c.gamma);
    return at;
}

/* Adds the atmosphere that has these means over the nodes. */
POINTWISE void add_atmosphere(struct constants c, const struct kin *kin, struct atmosphere atmosphere,
                              struct state means)
{
    struct stratification mean_shapes = {R(0), R(0)};
    for (int i = 0; i < kin->count; i++) {
        const struct stratification at = shapes_at(c, atmosphere, kin->potential[i]);
        mean_shapes.density += share_of_node(kin, i) * at.density;
        mean_shapes.pressure += share_of_node(kin, i) * at.pressure;
    }
    for (int i = 0; i < kin->count; i++) {
        const struct stratification at = shapes_at(c, atmosphere, kin->potential[i]);
        struct state u = state_of_kin(kin, i);
        UNROLL
        for (int v = 0; v < (MAGNETIC_FIELD > 0 ? MAGNETIC_FIELD : VARIABLES); v++)
            u.at[v] +=
                means.at[v] * (v == ENERGY ? at.pressure / mean_shapes.pressure : at.density / mean_shapes.density);
        set_state_of_kin(kin, i, u);
    }
}
#endif

#if CONSERVES_ENERGY
POINTWISE real other_energy_in(const struct family *family, struct state u, bool kinetic)
{
    return family->is_plain ? R(0) : field_energy(u) + (kinetic ? kinetic_energy_in(u) : R(0));
}
#endif

/* Changes the old nodes. Without `kinetic`, that energy is moved with the heat. */
POINTWISE struct transfer_notes begin_transfer(struct constants c, const struct family *family, bool kinetic)
{
    struct transfer_notes notes = {{{R(0), R(0)}}, R(0), R(SCALAR_MAX)};
    const struct kin old = kin_of(family, family->merges);
    shift_nodes(old.set, true, old.background, -1);
#if HAS_GRAVITY
    if (old.potential)
        notes.atmosphere = fit_atmosphere(c, old.set, old.weights, old.jacobians, old.potential);
#endif
#if CONSERVES_ENERGY
    for (int i = 0; i < old.count; i++) {
        struct state u = state_of_kin(&old, i);
        const real other = other_energy_in(family, u, kinetic);
        notes.least_density = real_min(notes.least_density, mass_in(u));
        notes.other_energy += share_of_node(&old, i) * other;
        u.at[ENERGY] -= other;
        set_state_of_kin(&old, i, u);
    }
#endif
#if HAS_GRAVITY
    if (old.potential) {
        notes.means = mean_of_elements(old.set, old.weights, old.jacobians, false);
        add_atmosphere(c, &old, notes.atmosphere, state_scale(R(-1), notes.means));
    }
#endif
    for (int v = 0; v < VARIABLES; v++)
        notes.kept[v] = mean_to_keep(family, v);
    return notes;
}

/* What the other energies have lost goes to the heat, in proportion to it. Beside a shock the density can undershoot,
 * and m^2/rho means nothing. Then this returns false, and the transfer is to be redone without `kinetic`. */
POINTWISE bool end_transfer(struct constants c, const struct family *family, const struct transfer_notes *notes,
                            bool kinetic)
{
    const struct kin made = kin_of(family, !family->merges);
#if HAS_GRAVITY
    if (made.potential)
        add_atmosphere(c, &made, notes->atmosphere, notes->means);
#endif
#if CONSERVES_ENERGY
    real lost = notes->other_energy;
    real heat = R(0);
    real least_density = R(SCALAR_MAX);
    for (int i = 0; i < made.count; i++) {
        const struct state u = state_of_kin(&made, i);
        least_density = real_min(least_density, mass_in(u));
        lost -= share_of_node(&made, i) * other_energy_in(family, u, kinetic);
        heat += share_of_node(&made, i) * real_abs(u.at[ENERGY]);
    }
    if (kinetic && !(least_density > R(0.5) * notes->least_density && lost > R(-0.5) * heat))
        return false;
    for (int i = 0; i < made.count; i++) {
        struct state u = state_of_kin(&made, i);
        u.at[ENERGY] +=
            other_energy_in(family, u, kinetic) + (heat > R(0) ? real_abs(u.at[ENERGY]) / heat * lost : lost);
        set_state_of_kin(&made, i, u);
    }
#endif
    if (family->limited)
        limit_elements(c, family->floors, made.set.parts, made.set.nodes, made.weights, made.jacobians, made.set.first);
    shift_nodes(made.set, true, made.background, 1);
    return true;
}
