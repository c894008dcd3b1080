/* shock_capturing.method and reconstruction */
#include "tests/support/cases.h"
#include "tests/support/everywhere.h"

#include "base/words.h"

PROGRAM_SUITE(subcells);

/* The values are from an independent implementation. */
Test(subcells, sods_tube)
{
    write_file("case.ini", "[equations]\ntype = euler\n[mesh]\ntype = box\nmin = 0, 0\nmax = 1, 1\ncells = 64, 1\n"
                           "periodic = y\n[initial]\nrho = if(x < 0.5001, 1, 0.125)\np = if(x < 0.5001, 1, 0.1)\n"
                           "[boundary]\ntype = state\n[time]\nend = 0.2\ndt = 0.2/128\n");
    const char *const names[] = {"constant", "linear", "weno"};
    const double energies[] = {0.071639197096, 0.072109768166, 0.072208569356};
    for (int i = 0; i < 3; i++)
        cr_expect_float_eq(
            number(run_cpu(1 + i,
                           "case.ini --set shock_capturing.method=hennemann --set shock_capturing.reconstruction=%s",
                           names[i]),
                   "kinetic_energy"),
            energies[i], 1e-9);
}

static double error_of_brio_and_wu(const char *keys)
{
    run_cpu(1, EXAMPLE("brio_wu_2d") " --output coarse --overwrite %s", keys);
    return strtod(shell("paste -d, coarse/line_axis_0001.csv fine/line_axis_0001.csv | awk -F, 'NR == 1 "
                        "{ while ($(++k) != \"rho\"); next } { d = $k - $(k + NF/2); sum += d < 0 ? -d "
                        ": d } END { print sum/(NR - 1) }'")
                      .output,
                  NULL);
}

Test(subcells, brio_and_wu_on_256_nodes)
{
    run_cpu(2, EXAMPLE("brio_wu_2d") " --output fine --set mesh.cells=1024,1");
    const double tuned =
        error_of_brio_and_wu("--set scheme.surface_flux=hlld --set shock_capturing.method=hennemann "
                             "--set shock_capturing.flux=hlld --set shock_capturing.reconstruction=linear");
    cr_expect(tuned > 0.003 && tuned < 0.006, "%g", tuned);
    cr_expect_lt(error_of_brio_and_wu(""), 1.1 * tuned);
}

#define BLAST "p = if(x + 0.3*y > 0.55, 10, 0.5)\nvx = 0.1*y\n[boundary]\ntype = slip_wall\n" SIX_STEPS

Test(subcells, one_result_everywhere)
{
    write_file("mhd.ini", "[equations]\ntype = mhd\n" BENT_BOX_2D "[initial]\nrho = 1 + x*y\nbx = 1\nby = y\n" BLAST);
    write_file("gases.ini", "[equations]\ntype = multi_gas\ngamma = 1.4, 1.3, 5/3\npotential = y\n" BENT_BOX_2D
                            "[initial]\nrho1 = 1\nrho2 = 1 + x*y\nrho3 = 0.1\n" BLAST);
    write_file("3d.ini", "[equations]\ntype = mhd\n" BENT_BOX_3D "[initial]\nrho = 1 + x*y\nbx = 1\nby = y\n" BLAST);
    expect_one_result("mhd.ini");
    expect_one_result("3d.ini --set scheme.degree=2");
    expect_one_result("gases.ini");
    expect_one_result("mhd.ini --set shock_capturing.reconstruction=linear");
    expect_one_result(
        "mhd.ini --set shock_capturing.reconstruction=weno --set scheme.degree=5 --set shock_capturing.flux=hlld");
    expect_one_result("gases.ini --set shock_capturing.reconstruction=linear");
}

Test(subcells, strong_blasts_keep_their_mass)
{
    write_file("case.ini", "[equations]\ntype = mhd\n[mesh]\ntype = box\nmin = -1, -1\nmax = 1, 1\nlevel = 3\n"
                           "periodic = x, y\n[refine]\nwhere = x > 0.3\n[initial]\nrho = 1\nbx = 20\nby = 20\n"
                           "p = if(x^2 + y^2 < 0.05, 1e4, 0.1)\n[time]\nend = 0.01\n");
    for (const char *const *keys =
             WORDS("linear --set shock_capturing.method=graded", "linear", "weno", "weno --set scheme.degree=2",
                   "weno --precision single", "linear --set scheme.mortars=entropy_stable",
                   "linear --set shock_capturing.flux=hlld --set scheme.surface_flux=hlld");
         *keys; keys++)
        cr_expect_float_eq(entry(run_cpu(1, "case.ini --set shock_capturing.reconstruction=%s", *keys), "totals", 0), 4,
                           strstr(*keys, "single") ? 1e-5 : 1e-12, "%s", *keys);
}

/* A shear layer is rough but no shock: the published scheme gives it alpha_max, and the default far less. */
Test(subcells, output_has_the_alpha_that_acted)
{
    write_file("case.ini",
               "[equations]\ntype = euler\n[mesh]\ntype = box\nmin = 0, 0\nmax = 1, 1\ncells = 4, 4\n"
               "periodic = x, y\n[initial]\nrho = if(abs(y - 0.5) < 0.2, 1.3, 1)\nvx = abs(y - 0.5) < 0.2\np = 1\n"
               "[time]\nend = 1\nmax_steps = 0\n[integral.most]\nof = alpha\nreduce = max\n");
    const double graded = integral(run_cpu(1, "case.ini"), "most");
    cr_expect(graded > 0 && graded < 0.25, "%g", graded);
    cr_expect_float_eq(integral(run_emulated("", 2, "case.ini"), "most"), graded, 1e-12);
    cr_expect_eq(integral(run_cpu(1, "case.ini --set shock_capturing.method=hennemann"), "most"), 0.5);
}
