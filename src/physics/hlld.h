/* The HLLD solver of Miyoshi and Kusano (2005), which resolves contacts and rotations of the field. It works with the
 * mean normal field; that field's jump and psi are a Riemann problem of their own. */
#ifndef VARIABLES /* alone, it is compiled where the equations include it */
#include EQUATIONS_HEADER
#else
#pragma once

/* The same gas, with this normal field and no psi. */
POINTWISE struct point with_normal_field(struct point q, real field, struct normal n)
{
    const real own = along(q.field, n);
    q.energy += R(0.5) * (square(field) - square(own) - square(q.psi));
    q.field = add_along(q.field, field - own, n);
    q.psi = R(0);
    return q;
}

/* What a fast wave does. `bending` is the change of the tangential velocity, over -B_n times the tangential field. */
struct hlld_wave {
    real inverse_width, root_density, bending, field_factor;
};

/* The contact speed S_M and the total pressure are constant between the fast waves. `speed` is the faster one's. */
struct hlld_fan {
    real contact, pressure, speed, inverse_roots;
    struct hlld_wave left, right;
};

/* The density's ratio across a fast wave. Keeping it in the fan would spill a GPU's registers. */
POINTWISE real compression_of(real flow, real contact, real inverse_width)
{
    return R(1) + (contact - flow) * inverse_width;
}

POINTWISE struct hlld_wave fast_wave_into(struct point q, real wave, real contact, real field, struct normal n)
{
    const real flow = along(q.velocity, n);
    const real swept_mass = q.density * (wave - flow);
    const real denominator = swept_mass * (wave - contact) - square(field);

    /* Where it meets the Alfven wave, the tangential parts do not jump. */
    const mask apart = real_abs(denominator) > R(SINGLE_PRECISION ? 1e-4 : 1e-8) * square(field);
    const real bending = choose(apart, divide(contact - flow, denominator), R(0));
    const real inverse_width = divide(R(1), wave - contact);
    return (struct hlld_wave){inverse_width, root(compression_of(flow, contact, inverse_width) * q.density), bending,
                              R(1) + swept_mass * bending};
}

/* In any direction, and by more than round-off. This takes no root. */
POINTWISE mask has_slower_waves(struct constants c, struct point q, real speed)
{
    return c.gamma * q.pressure + squared_length(q.field) < R(0.999) * q.density * square(speed);
}

/* The GLM waves run both ways, so the face always lies within the fan. Mostly they are its outer waves too. */
POINTWISE struct signal_speeds hlld_speeds(struct constants c, struct point left, struct point right, struct normal n)
{
    const real field = mean(along(left.field, n), along(right.field, n));
    const struct point a = with_normal_field(left, field, n);
    const struct point b = with_normal_field(right, field, n);
    const real cleaning = splat(c.cleaning_speed);
    const real least = real_min(along(a.velocity, n), along(b.velocity, n));
    const real most = real_max(along(a.velocity, n), along(b.velocity, n));
    const real spare = real_max(cleaning - real_max(-least, most), R(0));
    if (all_lanes(has_slower_waves(c, a, spare) & has_slower_waves(c, b, spare)))
        return (struct signal_speeds){-cleaning, cleaning};
    const real wave = real_max(wave_speed(c, a, n), wave_speed(c, b, n));
    return (struct signal_speeds){real_min(least - wave, -cleaning), real_max(most + wave, cleaning)};
}

POINTWISE struct hlld_fan hlld_fan_between(struct point left, struct point right, struct signal_speeds speeds,
                                           struct normal n)
{
    const real field = mean(along(left.field, n), along(right.field, n));
    const struct point a = with_normal_field(left, field, n);
    const struct point b = with_normal_field(right, field, n);
    const real mass_left = a.density * (speeds.slowest - along(a.velocity, n));
    const real mass_right = b.density * (speeds.fastest - along(b.velocity, n));
    const real approach = along(subtract(a.velocity, b.velocity), n);
    const real dv = divide(total_pressure(b) - total_pressure(a) + mass_right * approach, mass_left - mass_right);
    struct hlld_fan fan = {along(a.velocity, n) + dv, total_pressure(a) + mass_left * dv,
                           real_max(-speeds.slowest, speeds.fastest)};
    fan.left = fast_wave_into(a, speeds.slowest, fan.contact, field, n);
    fan.right = fast_wave_into(b, speeds.fastest, fan.contact, field, n);
    fan.inverse_roots = divide(R(1), fan.left.root_density + fan.right.root_density);
    return fan;
}

/* The star state, between a fast wave and the Alfven wave behind it. Its vectors are tangential. */
struct hlld_star {
    real root_density;
    struct vector velocity, field;
};

POINTWISE struct hlld_star star_behind(struct point q, struct hlld_wave wave, real normal_field, struct normal n)
{
    const struct vector field = tangential(q.field, n);
    return (struct hlld_star){wave.root_density,
                              add(tangential(q.velocity, n), scale(-normal_field * wave.bending, field)),
                              scale(wave.field_factor, field)};
}

POINTWISE struct vector vector_choose(mask condition, struct vector a, struct vector b)
{
    UNROLL
    for (int k = 0; k < COMPONENTS; k++)
        a.at[k] = choose(condition, a.at[k], b.at[k]);
    return a;
}

/* Builds only the state on the face, and its physical flux at the fan's total pressure. `middle` is the paper's **. */
POINTWISE struct state ideal_flux_in_fan(struct point left, struct point right, struct hlld_fan fan, real field,
                                         struct normal n)
{
    const struct hlld_star a = star_behind(left, fan.left, field, n);
    const struct hlld_star b = star_behind(right, fan.right, field, n);

    const real sign = choose(field < R(0), R(-1), R(1));
    const real inverse_sum = fan.inverse_roots;
    const struct vector middle_velocity =
        scale(inverse_sum, add(combine(a.root_density, a.velocity, b.root_density, b.velocity),
                               scale(sign, subtract(b.field, a.field))));
    const struct vector middle_field =
        scale(inverse_sum, add(combine(a.root_density, b.field, b.root_density, a.field),
                               scale(sign * a.root_density * b.root_density, subtract(b.velocity, a.velocity))));

    const mask from_left = fan.contact >= R(0);
    const struct point q = point_choose(from_left, left, right);
    const real inverse_width = choose(from_left, fan.left.inverse_width, fan.right.inverse_width);
    const real compression = compression_of(along(q.velocity, n), fan.contact, inverse_width);
    const real root_density = choose(from_left, a.root_density, b.root_density);
    const struct vector star_velocity = vector_choose(from_left, a.velocity, b.velocity);
    const struct vector star_field = vector_choose(from_left, a.field, b.field);
    const real star_work = dot(star_velocity, star_field);
    const real star_energy = compression * q.energy +
                             inverse_width * (fan.pressure * fan.contact - total_pressure(q) * along(q.velocity, n) +
                                              field * (dot(q.velocity, q.field) - star_work - field * fan.contact));

    const mask in_middle = real_abs(fan.contact) * root_density < real_abs(field);
    const struct vector velocity = vector_choose(in_middle, middle_velocity, star_velocity);
    const struct vector transverse = vector_choose(in_middle, middle_field, star_field);
    const real work = dot(velocity, transverse);
    const real energy = star_energy + choose(from_left, -sign, sign) * root_density * (star_work - work);
    const real mass = compression * q.density * fan.contact;
    const struct vector momentum =
        add_along(combine(mass, velocity, -field, transverse), mass * fan.contact + fan.pressure - square(field), n);
    return with_field(gas_state(mass, momentum, (energy + fan.pressure - square(field)) * fan.contact - field * work),
                      combine(fan.contact, transverse, -field, velocity), R(0));
}

POINTWISE struct state flux_in_hlld_fan(struct constants c, struct point left, struct point right, struct hlld_fan fan,
                                        struct normal n)
{
    const real field_left = along(left.field, n);
    const real field_right = along(right.field, n);
    const real field = mean(field_left, field_right);
    const real dissipation = R(0.5) * fan.speed;
    const real psi = mean(left.psi, right.psi);
    const real field_flux = c.cleaning_speed * psi - dissipation * (field_right - field_left);
    const real psi_flux = c.cleaning_speed * field - dissipation * (right.psi - left.psi);
    const real energy =
        field * field_flux + psi * psi_flux - c.cleaning_speed * mean(field_left * left.psi, field_right * right.psi);
    const struct state ideal =
        ideal_flux_in_fan(with_normal_field(left, field, n), with_normal_field(right, field, n), fan, field, n);
    const struct state flux =
        with_field_terms(ideal, zero_vector(), energy, add_along(vector_in(ideal, FIELD), field_flux, n), psi_flux);
    const real weight = fast_flow_llf_weight(c, left, right);
    return any_lane(weight > R(0)) ? state_add(flux, weight, state_jump(flux, flux_llf(c, left, right, n))) : flux;
}

POINTWISE struct state flux_hlld(struct constants c, struct point left, struct point right, struct normal n)
{
    return flux_in_hlld_fan(c, left, right, hlld_fan_between(left, right, hlld_speeds(c, left, right, n), n), n);
}
#endif
