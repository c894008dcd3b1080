/* Single precision gives one answer in any units. */
#include "tests/support/everywhere.h"

#include "base/words.h"

#include <math.h>

PROGRAM_SUITE(units);

/* A blast on a curved mesh that adapts, with a source and a boundary state. The units are D, V and L. */
#define BLAST                                                                                                          \
    "[define]\nD = 1\nV = 1\nL = 1\n[mesh]\ntype = box\nmin = 0, 0, 0\nmax = L, L, L\ncells = 3, 3, 1\nperiodic = x, " \
    "z\n"                                                                                                              \
    "map_y = y + 0.04*sin(2*pi*(x + z)/L)*(1.2*L - y)\n[scheme]\ndegree = 2\n[boundary.ymin]\ntype = slip_wall\n"      \
    "[boundary]\ntype = far_field\n[source]\nmx = -0.5*rho*vx*V/L\n[adapt]\nindicator = max\n"                         \
    "variable = p*(abs(x/L - 0.5 + 9*t*V/L) < 0.1)\nmax_threshold = 2*D*V^2\nmax_level = 1\nevery_steps = 2\n"         \
    "[time]\nend = L/V\nmax_steps = 5\n[initial]\nrho = D\np = D*V^2*if(y < 0.3*L, 10, 1)\n"

static double inlet_flow(const json_t *summary)
{
    return number(json_object_get(json_object_get(summary, "surfaces"), "inlet"), "flow");
}

static void expect_one_answer(const char *arguments, int dimension)
{
    static const struct {
        double density, speed, length;
    } units[] = {{1e-24, 1e6, 3e18}, {1e24, 1e-3, 1e-15}, {1e24, 3e10, 1e6}};
    const json_t *plain = run_cpu(1, "%s", arguments);
    cr_assert_gt(number(plain, "mortars"), 0);
    for (size_t i = 0; i < sizeof units / sizeof *units; i++) {
        const char *scaled = format_text("%s --precision single --set define.D=%g --set define.V=%g --set define.L=%g",
                                         arguments, units[i].density, units[i].speed, units[i].length);
        const double pressure = units[i].density * pow(units[i].speed, 2);
        const struct {
            const char *key;
            double unit;
        } rows[] = {{"elements", 1},
                    {"rho_min", units[i].density},
                    {"p_min", pressure},
                    {"speed_max", units[i].speed},
                    {"kinetic_energy", pressure * pow(units[i].length, dimension)},
                    {"time", units[i].length / units[i].speed}};
        const json_t *runs[] = {run_cpu(1, "%s", scaled), run_emulated("ASHLAR_EXECUTOR_RACES=0", 1, "%s", scaled)};
        for (size_t k = 0; k < 2 * sizeof rows / sizeof *rows; k++)
            cr_expect_float_eq(number(runs[k % 2], rows[k / 2].key) / rows[k / 2].unit / number(plain, rows[k / 2].key),
                               1, 1e-4, "%s: %s", rows[k / 2].key, scaled);
        for (int k = 0; k < 2 && json_object_size(json_object_get(plain, "integrals")) > 0; k++)
            cr_expect_float_eq(integral(runs[k], "number") / integral(plain, "number"), 1, 1e-4, "%s", scaled);
        for (int k = 0; k < 2 && json_object_get(json_object_get(plain, "surfaces"), "inlet"); k++)
            cr_expect_float_eq(inlet_flow(runs[k]) / inlet_flow(plain), 1, 1e-4, "%s", scaled);
    }
}

Test(units, a_viscous_gas_under_gravity)
{
    write_file("gas.ini", BLAST "[equations]\ntype = navier_stokes\nviscosity = 1e-3*D*V*L\npotential = 0.5*V^2*y/L\n");
    expect_one_answer("gas.ini", 3);
}

Test(units, a_plasma)
{
    write_file("plasma.ini", BLAST "bx = sqrt(D)*V\nby = 0.5*sqrt(D)*V\n[equations]\ntype = mhd\n");
    expect_one_answer("plasma.ini", 3);
}

Test(units, every_feature)
{
    for (const char *const *name =
             WORDS("tracers", "self_gravity", "averages", "plasma", "background", "mixture", "steady", "entropy_form");
         *name; name++)
        expect_one_answer(format_text(SOURCE_DIR "/tests/cases/features/%s.ini", *name), 2);
}
