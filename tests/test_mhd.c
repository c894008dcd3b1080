/* What MHD has beyond the ideal equations with llf: HLLD, diffusion, gravity and the conservative form. */
#include "tests/support/cases.h"
#include "tests/support/everywhere.h"

#include "base/words.h"

#include <math.h>

PROGRAM_SUITE(mhd);

#define MHD "[equations]\ntype = mhd\ngamma = 5/3\n"
#define SQUARE "[mesh]\ntype = box\nmin = 0, 0\nmax = 1, 1\n"
#define SWIRL                                                                                           \
    "[initial]\nrho = 1 + 0.2*y\nvx = 0.3*sin(2*pi*y)\nvz = 0.2*y\np = 1\nbx = 0.5 + 0.2*y\nby = 0.4\n" \
    "bz = 0.3*cos(2*pi*x)\n"

Test(mhd, hlld_keeps_a_contact_and_a_rotation_on_a_face)
{
    write_file("case.ini", MHD SQUARE "cells = 8, 1\nperiodic = x, y\n[scheme]\nsurface_flux = hlld\n[define]\n"
                                      "in = x > 0.25 && x < 0.75\n[initial]\nrho = if(in, 4, 1)\np = 1\nbx = 0.5\n"
                                      "by = 0.7\n[time]\nend = 1\n");
    cr_expect_leq(number(run_cpu(1, "case.ini"), "speed_max"), 1e-11);
    cr_expect_leq(entry(run_emulated("", 1, "case.ini" STEPS(20)), "residuals", 0), 1e-11);
    cr_expect_geq(entry(run_cpu(1, "case.ini --set scheme.surface_flux=hll" STEPS(0)), "residuals", 0), 1);

    /* The gas flows at the Alfven speed, so the rotation stands still. */
    const json_t *rotation = run_cpu(1, "case.ini --set initial.rho=1 --set initial.vx=0.5 --set 'initial.by=0.7*in' "
                                        "--set 'initial.bz=0.7*(1 - in)' --set 'initial.vy=0.7*in' "
                                        "--set 'initial.vz=0.7*(1 - in)'" STEPS(0));
    for (size_t v = 0; v < 9; v++)
        cr_expect_leq(entry(rotation, "residuals", v), 1e-11);
}

/* The amplitude is 0.1 exp(-0.04 pi^2 t), and the rest is heat. */
Test(mhd, an_alfven_wave_decays_by_viscosity_and_resistivity)
{
    write_file("case.ini", MHD "viscosity = 0.01\nresistivity = 0.01\n" SQUARE
                               "cells = 16, 1\nperiodic = x, y\n[initial]\nrho = 1\np = 1\nbx = 1\n"
                               "by = 0.1*sin(2*pi*x)\nbz = 0.1*cos(2*pi*x)\nvy = -0.1*sin(2*pi*x)\n"
                               "vz = -0.1*cos(2*pi*x)\n[time]\nend = 1\n");
    const json_t *summary = run_cpu(2, "case.ini --set 'refine.where=x < 0.3'");
    const double energy = 0.005 * exp(-0.08 * M_PI * M_PI);
    cr_expect_float_eq(number(summary, "kinetic_energy"), energy, 3e-7);
    cr_expect_float_eq(number(summary, "p_min"), 1 + 4.0 / 3 * (0.005 - energy), 1e-5);
}

Test(mhd, a_force_free_field_decays_on_a_curved_mesh_with_mortars)
{
    write_file("case.ini", MHD "resistivity = 0.02\n[mesh]\ntype = box\nmin = 0, 0, 0\nmax = 1, 1, 1\nlevel = 2\n"
                               "periodic = x, y, z\nmap_x = x + 0.03*sin(2*pi*y)\nmap_z = z + 0.03*sin(2*pi*x)\n"
                               "[refine]\nwhere = x + y + z < 1\n[define]\na = 0.01*exp(-0.08*pi^2*t)\n[initial]\n"
                               "rho = 1\np = 1\nbx = a*(sin(2*pi*z) + cos(2*pi*y))\n"
                               "by = a*(sin(2*pi*x) + cos(2*pi*z))\nbz = a*(sin(2*pi*y) + cos(2*pi*x))\n"
                               "[time]\nend = 0.2\n");
    const json_t *summary = run_cpu(1, "case.ini");
    cr_expect_float_eq(number(summary, "magnetic_energy"), 1.5e-4 * exp(-0.032 * M_PI * M_PI), 1e-8);
}

/* Between perfect conductors, at a Hartmann number of 3. The walls move in the second run. */
Test(mhd, hartmann_flow_is_steady_and_the_walls_carry_its_drive)
{
    write_file("case.ini", MHD "viscosity = 0.1\nresistivity = 0.1\n[mesh]\ntype = box\nmin = 0, -1\nmax = 1, 1\n"
                               "cells = 1, 8\nperiodic = x\n[define]\nwall = 0\n"
                               "field = -0.01/0.3*(y - sinh(3*y)/(3*cosh(3)))\n[initial]\nrho = 1\n"
                               "vx = wall + 0.01/0.9*(1 - cosh(3*y)/cosh(3))\np = 1 - field^2/2\nbx = field\nby = 0.3\n"
                               "[source]\nmx = 0.01\nenergy = 0.01*vx\n[boundary]\ntype = no_slip_wall\nvx = wall\n"
                               "[analysis]\nerrors = yes\n[time]\nend = 3\n");
    for (const char *const *wall = WORDS("0", "0.5"); *wall; wall++) {
        const json_t *summary = run_cpu(1, "case.ini --set define.wall=%s", *wall);
        const json_t *forces = json_object_get(summary, "forces");
        cr_expect_leq(entry(summary, "linf", 5), 5e-6, "%g", entry(summary, "linf", 5));
        cr_expect_float_eq(entry(forces, "ymin", 0) + entry(forces, "ymax", 0), 0.02, 2e-5);
        cr_expect_float_eq(entry(forces, "ymax", 1), 1 - 0.3 * 0.3 / 2, 3e-4);
        cr_expect_float_eq(entry(summary, "totals", 1), entry(summary, "totals_start", 1), 1e-5);
    }
}

Test(mhd, noise_decays_at_an_outflow_at_any_resistivity)
{
    write_file("case.ini", MHD SQUARE "level = 2\n[initial]\nrho = 1\np = 1\nbx = 0.5 + 1e-4*random(1)\n"
                                      "by = 0.3 + 1e-4*random(2)\n[boundary]\ntype = outflow\n[time]\nend = 3\n"
                                      "[integral.j]\nof = abs(current_z)\nreduce = max\n");
    for (const char *const *resistivity = WORDS("0.01", "0.1", "1"); *resistivity; resistivity++)
        cr_expect_leq(integral(run_cpu(1, "case.ini --set equations.resistivity=%s", *resistivity), "j"), 1e-4);
}

/* The cleaning's waves drift with the flow, and so are faster than its sigma. */
Test(mhd, the_default_step_is_stable_in_a_fast_flow)
{
    write_file("case.ini",
               MHD SQUARE "level = 2\nperiodic = x, y\n[shock_capturing]\nenabled = no\n[initial]\n"
                          "rho = 1\np = 1\nvx = 100\nvy = 30\nbx = 1 + 1e-6*random(1)\n"
                          "[time]\nend = 1e9\nmax_steps = 500\n[integral.e]\nof = abs(bx - 1)\nreduce = max\n");
    for (const char *const *flux = WORDS("llf", "hll", "hlld"); *flux; flux++)
        for (const char *const *key = WORDS("time.integrator=ck45", "time.integrator=ssprk33", "time.integrator=rkc73",
                                            "time.integrator=rkc84", "equations.glm_scale=1", "equations.powell=no");
             *key; key++)
            cr_expect_leq(integral(run_cpu(1, "case.ini --set scheme.surface_flux=%s --set %s", *flux, *key), "e"),
                          1e-5, "%s, %s", *flux, *key);
}

Test(mhd, without_powell_all_totals_stay)
{
    write_file("case.ini", MHD "powell = no\n" SQUARE "cells = 8, 8\nperiodic = x, y\n[refine]\nwhere = x + y < 0.7\n"
                               "[initial]\nrho = 1\nvx = sin(2*pi*y + 1) + 0.6*cos(4*pi*y)\n"
                               "vy = sin(2*pi*x + 2) + 0.6*cos(4*pi*x + 1)\np = 0.1\nbx = 0.01 + 0.5*sin(2*pi*y + 4)\n"
                               "by = 0.5*sin(4*pi*x + 1)\n[time]\nend = 0.5\n");
    for (const char *const *key = WORDS("scheme.mortars=projection", "scheme.mortars=entropy_stable",
                                        "shock_capturing.reconstruction=linear", "shock_capturing.flux=hlld");
         *key; key++) {
        const json_t *summary = run_cpu(1, "case.ini --set %s", *key);
        for (size_t v = 0; v < 8; v++)
            cr_expect_float_eq(entry(summary, "totals", v), entry(summary, "totals_start", v), 1e-12, "%s", *key);
    }
    const json_t *summary = run_cpu(1, "case.ini --set equations.powell=yes");
    cr_expect_gt(fabs(entry(summary, "totals", 5) - 0.01), 1e-6);
}

/* The second run blends in every element. */
Test(mhd, a_magnetised_atmosphere_stays_at_rest)
{
    const char *const meshes[] = {BENT_BOX_2D, BENT_BOX_3D};
    for (int i = 0; i < 2; i++) {
        write_file("case.ini",
                   format_text(MHD "potential = 2*y\n%s[initial]\nrho = exp(-2*y)\np = exp(-2*y)\nbx = 0.5\n"
                                   "by = 0.3\nbz = 1\n[boundary]\ntype = slip_wall\n[time]\nend = 1e9\n"
                                   "max_steps = 100\n",
                               meshes[i]));
        for (const char *const *keys = WORDS("", "--set shock_capturing.alpha_min=0 --set shock_capturing.flux=hlld "
                                                 "--set shock_capturing.reconstruction=weno");
             *keys; keys++) {
            cr_expect_leq(number(run_cpu(1, "case.ini %s", *keys), "speed_max"), 1e-10);
            cr_expect_leq(number(run_emulated("", 1, "case.ini %s" STEPS(2), *keys), "speed_max"), 1e-11);
        }
    }
}

Test(mhd, one_result_everywhere)
{
    write_file("2d.ini",
               MHD "viscosity = 0.01\nresistivity = 0.02\npotential = y\n" BENT_BOX_2D SWIRL SIX_STEPS
                   "[boundary.ymin]\ntype = no_slip_wall\nvz = 0.1\ntemperature = 1\n[boundary]\ntype = outflow\n");
    expect_one_result("2d.ini");
    expect_one_result(
        "2d.ini --set equations.powell=no --set scheme.surface_flux=hlld --set boundary.type=far_field" ADAPTING);
    write_file("3d.ini", MHD "resistivity = 0.02\n" BENT_BOX_3D SWIRL SIX_STEPS "[boundary]\ntype = slip_wall\n");
    expect_one_result("3d.ini");
}

Test(mhd, mistakes_are_refused_by_name)
{
    write_file("case.ini", MHD SQUARE SWIRL "[boundary]\ntype = slip_wall\n[time]\nend = 1\n");
    for (const char *const *row = WORDS("equations.resistivity=-1", "'resistivity'", "equations.viscosity=-1",
                                        "'viscosity'", "equations.prandtl=1", "With a viscosity",
                                        "boundary.type=no_slip_wall", "needs equations.viscosity");
         *row; row += 2)
        expect_failure(shell(CPU " check case.ini --set %s", row[0]), 2, row[1]);
    for (const char *const *row = WORDS("equations.resistivity=1", "MHD only", "equations.powell=no", "MHD only",
                                        "scheme.surface_flux=hlld", "no surface_flux 'hlld'");
         *row; row += 2)
        expect_failure(shell(CPU " check " EXAMPLE("couette_2d") " --set %s", row[0]), 2, row[1]);
}
