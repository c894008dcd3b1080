/* Open boundaries and the conducting wall, in 3D on a curved mesh with mortars. */
#include "tests/support/cases.h"
#include "tests/support/everywhere.h"

#include "base/words.h"

#include <math.h>

PROGRAM_SUITE(boundaries);

#define EULER "[equations]\ntype = euler\n"
#define MHD "[equations]\ntype = mhd\ngamma = 5/3\n"
#define VISCOUS " --set equations.type=navier_stokes --set equations.viscosity=0.01"
#define QUADRATIC "[scheme]\ndegree = 2\n"
#define FIELD "bx = 0.5\nby = 0.6\nbz = 0.3\n"
#define RESERVOIR "[boundary.ymin]\ntype = inflow\ntotal_pressure = 1.05^3.5\ntotal_temperature = 1.05\n"

/* Its sides are flat and its inside is bent, so that a flow along y keeps one dimension. */
#define CHANNEL                                                                                          \
    "[mesh]\ntype = box\nmin = 0, 0, 0\nmax = 0.5, 2, 0.5\ncells = 2, 8, 1\nperiodic = x, z\n"           \
    "map_y = y + 0.02*sin(4*pi*x)*sin(pi*y/2)\n[refine]\nwhere = y > 1.75 && x < 0.25\n[probe.middle]\n" \
    "at = 0.3, 1, 0.2\n"

static double probed(const json_t *summary, const char *variable)
{
    return number(json_object_get(json_object_get(summary, "probes"), "middle"), variable);
}

static double largest_error(const json_t *summary)
{
    double largest = 0;
    for (size_t v = 0; v < length(summary, "linf"); v++)
        largest = fmax(largest, entry(summary, "linf", v));
    return largest;
}

Test(boundaries, each_gives_one_result_everywhere)
{
    const char *flow =
        BENT_BOX_3D QUADRATIC SIX_STEPS "[initial]\nrho = 1 + 0.1*sin(2*pi*x)*y\nvx = 0.1\nvy = 0.3\np = 1\n";
    write_file("gas.ini", format_text(EULER "potential = 0.3*y\n%s" RESERVOIR "direction = 0.2, 1, 0.1*sin(t)\n"
                                            "[boundary.far]\non = ymax\nwhere = x < 1/3\ntype = far_field\n"
                                            "[boundary]\ntype = outflow\np = 0.9\n",
                                      flow));
    expect_one_result("gas.ini" VISCOUS);
    write_file(
        "plasma.ini",
        format_text(MHD "%s" FIELD "[boundary.ymin]\ntype = slip_wall\n[boundary]\ntype = outflow\np = 0.9\n", flow));
    expect_one_result("plasma.ini");
}

Test(boundaries, noise_does_not_grow)
{
    const char *noisy =
        BENT_BOX_3D QUADRATIC "[time]\nend = 12\n[analysis]\nerrors = yes\n"
                              "[boundary]\ntype = outflow\n[initial]\nrho = 1\np = 1 + 1e-6*random(1)\n";
    write_file("gas.ini", format_text(EULER "%s", noisy));
    write_file("plasma.ini", format_text(MHD "%s" FIELD, noisy));
    for (const char *const *arguments =
             WORDS("gas.ini", "gas.ini --set initial.vy=0.4 --set boundary.p=1", "plasma.ini",
                   ("gas.ini --set initial.vy=0.4 --set initial.vx=0.3 --set boundary.type=far_field" VISCOUS));
         *arguments; arguments++)
        cr_expect_leq(largest_error(run_cpu(1, "%s", *arguments)), 2e-5, "%s", *arguments);
}

/* The coarse elements behind the fine ones cannot hold their streaks. */
Test(boundaries, streaks_do_not_grow_where_gas_enters_an_outflow)
{
    write_file("wind.ini", EULER
               "[mesh]\ntype = box\nmin = 0, 0\nmax = 1, 1\ncells = 3, 3\nperiodic = x\n[refine]\nwhere = y < 0.3\n"
               "[initial]\nrho = 1 + 1e-9*random(1)\nvy = 0.4\np = 1\n[boundary]\ntype = outflow\n[time]\nend = "
               "24\n[analysis]\nerrors = yes\n");
    cr_expect_leq(largest_error(run_cpu(1, "wind.ini")), 1e-8);
    cr_expect_leq(largest_error(run_cpu(1, "wind.ini --set equations.type=mhd --set initial.bx=0.5")), 1e-8);
}

Test(boundaries, a_sound_pulse_leaves)
{
    write_file("pulse.ini", EULER CHANNEL "[define]\npulse = 1e-3*exp(-12*(y - 1)^2)\n[initial]\nrho = gamma + pulse\n"
                                          "p = 1 + pulse\n[exact]\nrho = gamma\np = 1\n[time]\nend = 2.5\n");
    for (const char *const *type = WORDS("outflow", "far_field"); *type; type++)
        cr_expect_leq(largest_error(run_cpu(1, "pulse.ini --set boundary.type=%s", *type)), 2e-5, "%s", *type);
}

/* From rest, to the isentropic flow at Mach 0.5. */
Test(boundaries, a_reservoir_and_a_back_pressure_set_the_flow)
{
    write_file("duct.ini",
               EULER CHANNEL QUADRATIC RESERVOIR "direction = 3, 4, 0\n[boundary.ymax]\ntype = outflow\np = 1\n"
                                                 "[initial]\nrho = 1\np = 1\n[time]\nend = 45\n");
    const json_t *summary = run_cpu(1, "duct.ini");
    cr_expect_float_eq(probed(summary, "vx"), 0.3 * sqrt(1.4), 1e-4);
    cr_expect_float_eq(probed(summary, "vy"), 0.4 * sqrt(1.4), 1e-4);
    cr_expect_float_eq(probed(summary, "rho"), 1, 1e-4);

    expect_failure(shell(CPU " check duct.ini --set boundary.ymin.direction=1,-1,0"), 2, "does not point into");
    expect_failure(shell(CPU " check duct.ini --set boundary.ymin.direction=0,1"), 2, "needs 3 components");
    expect_failure(shell(CPU " check duct.ini --set equations.type=mhd"), 2, "use 'far_field'");
}

/* Behind a normal shock at Mach 2 the pressure is 4.5. */
Test(boundaries, a_high_back_pressure_enters_a_supersonic_exit)
{
    write_file("duct.ini",
               EULER CHANNEL QUADRATIC "[boundary.ymin]\ntype = far_field\n[boundary.ymax]\ntype = outflow\n"
                                       "[initial]\nrho = gamma\nvy = 2\np = 1\n[time]\nend = 2.8\n");
    cr_expect_float_eq(probed(run_cpu(1, "duct.ini --set boundary.ymax.p=3"), "p"), 1, 1e-10);
    cr_expect_float_eq(probed(run_cpu(1, "duct.ini --set boundary.ymax.p=8"), "p"), 8, 0.3);
}

/* Couette flow between the sides in x. The heat of friction is of second order in the speed. */
Test(boundaries, shear_passes_an_outflow)
{
    write_file("couette.ini", EULER CHANNEL "[initial]\nrho = 1\nvy = 0.01*x\np = 1\n[boundary]\ntype = outflow\n"
                                            "[boundary.sides]\non = xmin, xmax\ntype = no_slip_wall\nvy = 0.01*x\n"
                                            "[time]\nend = 0.5\n[analysis]\nerrors = yes\n");
    cr_expect_leq(largest_error(run_cpu(1, "couette.ini --set mesh.periodic=z" VISCOUS)), 1e-5);
}

Test(boundaries, an_atmosphere_rests_under_an_open_top)
{
    write_file("air.ini", EULER "potential = 2*y\n" BENT_BOX_3D QUADRATIC "[initial]\nrho = exp(-2*y)\np = exp(-2*y)\n"
                                "[boundary.ymin]\ntype = slip_wall\n[boundary]\ntype = outflow\n[time]\nend = 2\n");
    cr_expect_leq(number(run_cpu(1, "air.ini"), "speed_max"), 1e-11);
}

Test(boundaries, a_conducting_wall_keeps_its_normal_field)
{
    const char *walls =
        "[boundary]\ntype = slip_wall\n[time]\nend = 1\n[analysis]\nerrors = yes\n[initial]\nrho = 1\np = 1\n";
    write_file("rest.ini", format_text(MHD BENT_BOX_3D QUADRATIC "%s" FIELD, walls));
    cr_expect_leq(largest_error(run_cpu(1, "rest.ini")), 1e-12);

    /* The field lines are tied to the walls, so an Alfven wave stands between them. */
    write_file("wave.ini",
               format_text(MHD CHANNEL
                           "%sby = 1\nvz = 1e-3*sin(pi*y/2)*cos(pi*t/2)\nbz = 1e-3*cos(pi*y/2)*sin(pi*t/2)\n",
                           walls));
    const json_t *wave = run_cpu(1, "wave.ini --set time.end=2");
    cr_expect_float_eq(probed(wave, "vz"), -1e-3, 2e-6);
    cr_expect_leq(largest_error(wave), 1e-5);
}

Test(boundaries, a_wall_refuses_a_normal_velocity)
{
    write_file("box.ini", EULER BENT_BOX_3D SIX_STEPS "[initial]\nrho = 1\np = 1\n[boundary]\ntype = no_slip_wall\n");
    for (const char *const *speed = WORDS("-0.1", "sin(t)"); *speed; speed++)
        expect_failure(shell(CPU " check box.ini" VISCOUS " --set 'boundary.vy=%s'", *speed), 2, "no normal velocity");
}
