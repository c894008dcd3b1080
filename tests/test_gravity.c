/* Gravity, and the atmosphere that it keeps at rest. */
#include "tests/support/everywhere.h"

#include "base/words.h"

#include <math.h>

PROGRAM_SUITE(gravity);

#define AIR "[boundary]\ntype = slip_wall\n[define]\nphi = 2*y\nair = exp(-phi)\n[equations]\npotential = phi\n"
#define ONE_GAS AIR "type = euler\n[initial]\nrho = air\np = air\n"
#define THREE_GASES                                                           \
    AIR "type = multi_gas\ngamma = 1.4, 5/3, 1.3\ngas_constant = 1, 3, 0.5\n" \
        "[initial]\nrho1 = 0.7*air\nrho2 = 0.3*air\nrho3 = 0\np = air\n"

static void expect_rest(const json_t *summary)
{
    cr_expect_gt(number(summary, "mortars"), 0);
    cr_expect_leq(number(summary, "speed_max"), 1e-10);
}

Test(gravity, an_isothermal_atmosphere_stays_at_rest)
{
    const char *const cases[] = {BENT_BOX_2D ONE_GAS, BENT_BOX_3D ONE_GAS, BENT_BOX_2D THREE_GASES,
                                 BENT_BOX_3D THREE_GASES};
    for (int i = 0; i < 4; i++) {
        write_file("case.ini", format_text("%s[time]\nend = 1e9\nmax_steps = 1000\n", cases[i]));
        expect_rest(run_cpu(1 + i % 2, "case.ini"));
        expect_rest(run_emulated("", 1, "case.ini --set time.max_steps=5"));
        expect_rest(run_cpu(1, "case.ini --set time.max_steps=50 --set scheme.volume_flux=chandrashekar "
                               "--set scheme.surface_flux=lmars --set scheme.lmars_speed=1.2 --set scheme.degree=4"));
    }
}

Test(gravity, so_does_one_around_a_planet)
{
    write_file("case.ini",
               "[mesh]\ntype = shell\nradii = 1, 2\ncells = 2, 1\n[refine]\nwhere = x + y > 1\n" ONE_GAS SIX_STEPS);
    const json_t *summary = run_cpu(1, "case.ini --set 'define.phi=-3/sqrt(x^2 + y^2 + z^2)' --set time.max_steps=100");
    expect_rest(summary);
}

/* The potential need not be periodic. */
Test(gravity, a_uniform_gas_falls_freely)
{
    write_file(
        "case.ini",
        "[equations]\ntype = euler\npotential = 2*x + y\n[mesh]\ntype = box\nmin = 0, 0\nmax = 1, 1\n"
        "level = 2\nperiodic = x, y\n[initial]\nrho = 3\np = 1\n[exact]\nvx = -2*t\nvy = -t\n[time]\nend = 0.5\n");
    const json_t *summary = run_cpu(1, "case.ini");
    for (size_t v = 0; v < 4; v++)
        cr_expect_leq(entry(summary, "linf", v), 1e-12);
    /* Mortars find no atmosphere in it, on the periodic sides or inside. */
    for (const char *const *space = WORDS("", "--set mesh.min=0,0,0 --set mesh.max=1,1,1 --set mesh.periodic=x,y,z");
         *space; space++)
        for (const char *const *where = WORDS("max(abs(x - 0.5), abs(y - 0.5)) < 0.25", "max(x, y) < 0.5"); *where;
             where++)
            cr_expect_leq(entry(run_cpu(2,
                                        "case.ini --set 'equations.potential=2*x + y + z/2' --set time.end=0.1 %s "
                                        "--set 'refine.where=%s'",
                                        *space, *where),
                                "linf", 0),
                          1e-12);
}

Test(gravity, one_result_everywhere)
{
    write_file("case.ini", BENT_BOX_3D ONE_GAS "vx = 0.2*sin(2*pi*z)\n" SIX_STEPS);
    const json_t *summary = expect_one_result("case.ini --set cuda.mortar_kernels=fused");
    cr_expect_float_eq(entry(summary, "totals", 0), entry(summary, "totals_start", 0), 1e-14);
    expect_one_result("case.ini" ADAPTING);
}

Test(gravity, the_floor_carries_the_weight)
{
    write_file("case.ini", BENT_BOX_2D ONE_GAS SIX_STEPS);
    const json_t *summary = run_cpu(1, "case.ini");
    const json_t *forces = json_object_get(summary, "forces");
    cr_expect_float_eq(entry(forces, "ymin", 1) + entry(forces, "ymax", 1), -2 * entry(summary, "totals", 0), 1e-6);
}
