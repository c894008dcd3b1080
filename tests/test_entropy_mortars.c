/* scheme.mortars = entropy_stable */
#include "tests/support/cases.h"
#include "tests/support/everywhere.h"

#include "base/words.h"

#include <math.h>

PROGRAM_SUITE(entropy_mortars);

#define SCHEME "[scheme]\nmortars = entropy_stable\n[shock_capturing]\nenabled = no\n"
#define WARPED(zeros, ones, more)                                                                      \
    "[mesh]\ntype = box\nmin = " zeros "\nmax = " ones "\nlevel = 2\nperiodic = x, y" more             \
    "\nmap_x = x + 0.04*sin(2*pi*y)*cos(2*pi*z)\nmap_y = y + 0.04*cos(2*pi*z)*sin(2*pi*x)\n[refine]\n" \
    "where = x + y + z < 1\n"
#define WARPED_SQUARE WARPED("0, 0", "1, 1", "")
#define WARPED_CUBE WARPED("0, 0, 0", "1, 1, 1", ", z\nmap_z = z + 0.04*sin(2*pi*x)*sin(2*pi*y)")
#define FLOW                                                                                           \
    "[define]\ns = 1\nwave = 1 + 0.4*s*sin(2*pi*x)*cos(4*pi*(y + z))\n" SCHEME SIX_STEPS "[initial]\n" \
    "vx = 0.1 + 0.3*s*sin(2*pi*y)\nvy = 0.2*cos(2*pi*s*(x + y))\np = 1 + 0.3*s*cos(2*pi*(y - z))\n"
#define EULER FLOW "rho = wave\n[equations]\ntype = euler\n"
#define MHD                                                                                             \
    FLOW "rho = wave\nbx = wave\nby = 0.5*wave^2\nbz = 0.3\npsi = 0.1*(wave - 1)\n[equations]\ntype = " \
         "mhd\nglm_damping = 0\npowell = yes\n"
#define MIXTURE                                                                                                        \
    FLOW "rho1 = wave\nrho2 = 1/wave\nrho3 = 0.3\n[equations]\ntype = multi_gas\ngamma = 1.4, 5/3, 1.2\ngas_constant " \
         "= 1, 2, 0.5\n"

Test(entropy_mortars, they_keep_entropy_mass_and_a_uniform_flow)
{
    const char *const gases[][2] = {{EULER, "ranocha"},
                                    {EULER, "chandrashekar"},
                                    {MHD, "hindenlang_gassner"},
                                    {MHD, "derigs"},
                                    {MIXTURE, "chandrashekar"}};
    for (int i = 0; i < 10; i++) {
        write_file("case.ini", format_text("%s%s", i % 2 ? WARPED_CUBE : WARPED_SQUARE, gases[i / 2][0]));
        const char *run = format_text("case.ini --set scheme.volume_flux=%s", gases[i / 2][1]);
        const char *conserving = format_text("%s --set scheme.surface_flux=%s", run, gases[i / 2][1]);
        const json_t *summary = run_cpu(1 + i % 3, "%s", conserving);
        const size_t mass = i < 8 ? 0 : 4 + i % 2;
        cr_expect_leq(fabs(number(summary, "entropy_rate")), 1e-12, "%d", i);
        cr_expect_float_eq(entry(summary, "totals", mass), entry(summary, "totals_start", mass), 1e-14);
        cr_expect_geq(fabs(number(run_cpu(1, "%s --set scheme.mortars=projection", conserving), "entropy_rate")), 1e-6);
        cr_expect_lt(number(run_cpu(1, "%s", run), "entropy_rate"), -1e-6);
        cr_expect_leq(entry(run_cpu(2, "%s --set define.s=0", run), "linf", 1), 1e-12);
    }
}

Test(entropy_mortars, every_variant_gives_the_cpus_result)
{
    const char *const cases[] = {WARPED_SQUARE MIXTURE, BENT_BOX_3D MHD "[boundary]\ntype = slip_wall\n"};
    for (int i = 0; i < 2; i++) {
        write_file("case.ini", cases[i]);
        const json_t *cpu = run_cpu(1, "%s", with_state("case.ini" STEPS(1)));
        for (const char *const *variant = WORDS("cooperative", "split", "fused", "block"); *variant; variant++) {
            const json_t *gpu =
                run_emulated("", 1 + i, "%s --set cuda.mortar_kernels=%s", with_state("case.ini" STEPS(1)), *variant);
            cr_expect_str_eq(text(gpu, "mortar_kernels"), *variant);
            cr_expect_leq(run_distance(cpu, gpu), 1e-12, "%s", *variant);
        }
    }
}

Test(entropy_mortars, one_result_everywhere)
{
    write_file("case.ini", BENT_BOX_3D EULER "[boundary]\ntype = slip_wall\n");
    expect_one_result("case.ini --set equations.type=navier_stokes --set equations.viscosity=0.01");
    write_file("case.ini", WARPED_SQUARE MHD);
    expect_one_result("case.ini --set equations.resistivity=0.01" ADAPTING " --set adapt.max_level=3");
}

Test(entropy_mortars, they_converge)
{
    write_file("case.ini", WARPED_SQUARE "[equations]\ntype = euler\n" SCHEME "[initial]\nvx = 1\nvy = 1\np = 1\n"
                                         "rho = 1 + 0.2*sin(2*pi*(x + y - 2*t))\n[exact]\n[time]\nend = 0.25\n");
    cr_expect_geq(entry(run_cpu(1, "case.ini --set mesh.level=3"), "l2", 0) /
                      entry(run_cpu(1, "case.ini --set mesh.level=4"), "l2", 0),
                  pow(2, 3.5));
}

Test(entropy_mortars, what_is_not_built_is_refused)
{
    write_file("case.ini", WARPED_SQUARE EULER);
    for (const char *const *row = WORDS("scheme.volume_flux=shima", "conserves entropy", "scheme.volume_flux=weak",
                                        "conserves entropy", "mesh.metrics=local", "mesh.metrics = inherited");
         *row; row += 2)
        expect_failure(shell(CPU " check case.ini --set %s", row[0]), 2, row[1]);
    expect_failure(shell(CPU " check " REFERENCE("advection_3d") " --set scheme.mortars=entropy_stable"), 2,
                   "not built for advection");
}
