/* The Navier-Stokes equations, and their walls. */
#include "tests/support/everywhere.h"

#include <math.h>

PROGRAM_SUITE(viscous);

#define COUETTE EXAMPLE("couette_2d")

static double last_order(const char *options, size_t variable)
{
    const struct outcome outcome =
        shell(CPU " converge " COUETTE " --backend cpu --levels 3 --json c.json %s", options);
    cr_assert_eq(outcome.status, 0, "%s", outcome.errors);
    const json_t *orders = json_object_get(read_json("c.json"), "l2_orders");
    return json_number_value(json_array_get(json_array_get(orders, 1), variable));
}

Test(viscous, couette_flow_converges)
{
    const char *curved =
        "--set mesh.cells=2,2 --set 'mesh.map_y=y + 0.1*sin(2*pi*x)*y*(1 - y)' --set 'refine.where=x < 0.5' "
        "--set time.end=0.2";
    for (size_t v = 0; v < 4; v += 3) {
        cr_expect_geq(last_order("", v), 3.7);
        cr_expect_geq(last_order("--set scheme.degree=2", v), 2.7);
        cr_expect_geq(last_order(format_text("%s --set scheme.mortars=projection", curved), v), 3.3);
        cr_expect_geq(last_order(curved, v), 3);
    }
}

/* From rest. In the steady state the shear stress is the viscosity, and the insulated wall is hotter by Pr U^2/(2 cp).
 */
Test(viscous, walls_drag_and_heat_the_gas)
{
    const json_t *summary = run_cpu(1, COUETTE " --set initial.vx=0 --set initial.rho=1 --set time.end=150 "
                                               "--set equations.gas_constant=2 --set boundary.ymin.temperature=0.5 "
                                               "--set probe.top.at=0.5,1 --output out");
    const json_t *forces = json_object_get(summary, "forces");
    const json_t *top = json_object_get(json_object_get(summary, "probes"), "top");
    cr_expect_float_eq(entry(forces, "ymin", 0), 0.05, 1e-5);
    cr_expect_float_eq(entry(forces, "ymax", 0), -0.05, 1e-5);
    cr_expect_float_eq(entry(forces, "ymax", 1), number(top, "p"), 1e-4);
    cr_expect_float_eq(number(top, "p") / number(top, "rho"), 1 + 0.72 / 3.5 / 2, 1e-4);
    cr_expect_float_eq(entry(summary, "totals", 0), 1, 1e-11);
    cr_expect_not_null(strstr(read_file("out/history.csv"), "force.ymin.x,force.ymin.y,force.ymin.z,force.ymax.x"));
}

#define FLOW "viscous/flow"
#define WALLS "viscous/moving_lid"

Test(viscous, one_result_everywhere)
{
    write_case("2d.ini", FLOW, WALLS, BENT_BOX_2D);
    write_case("3d.ini", FLOW, WALLS, BENT_BOX_3D);
    write_case("open.ini", FLOW, "viscous/open_channel");
    expect_one_result("2d.ini --set source.mx=0.1 --set equations.potential=y" ADAPTING);
    expect_one_result("3d.ini" ADAPTING);
    expect_one_result("open.ini");
    const json_t *forces = json_object_get(expect_one_result("3d.ini"), "forces");
    cr_expect_eq(json_object_size(forces), 3);
    cr_expect_eq(entry(forces, "floor", 0), entry(forces, "ymin", 0));
}

/* The CPU has code for each degree's weak derivative, and a GPU's kernels share none of it. */
Test(viscous, the_backends_agree_at_every_degree)
{
    write_case("2d.ini", FLOW, WALLS, BENT_BOX_2D);
    write_case("3d.ini", FLOW, WALLS, BENT_BOX_3D);
    for (int degree = 1; degree <= 9; degree++) {
        const char *run =
            format_text("%dd.ini --set scheme.degree=%d --set scheme.volume_flux=weak --set time.max_steps=1",
                        degree == 2 || degree == 4 ? 3 : 2, degree);
        const json_t *emulated = run_emulated("", 1, "%s", with_state(run));
        cr_expect_leq(run_distance(run_cpu(2, "%s", with_state(run)), emulated), 1e-11, "degree %d", degree);
    }
}

Test(viscous, insulated_walls_keep_the_energy)
{
    write_case("case.ini", FLOW, BENT_BOX_3D);
    const json_t *summary = run_cpu(1, "case.ini --set boundary.ymin.type=no_slip_wall --set boundary.type=slip_wall");
    for (size_t v = 0; v < 5; v += 4)
        cr_expect_float_eq(entry(summary, "totals", v), entry(summary, "totals_start", v), 1e-13);
}

Test(viscous, the_step_limit_holds_at_every_degree)
{
    write_case("case.ini", FLOW, WALLS, BENT_BOX_2D);
    for (int degree = 1; degree <= 9; degree++)
        for (int thickness = 0; thickness < 3; thickness++) {
            const json_t *summary = run_cpu(1,
                                            "case.ini --set scheme.degree=%d --set equations.viscosity=%g --set "
                                            "time.max_steps=200 --set time.integrator=ck45",
                                            degree, 0.1 * pow(10, thickness) / (degree * degree));
            cr_expect_eq(number(summary, "rejected_steps"), 0);
            cr_expect_leq(number(summary, "speed_max"), 1 + number(summary, "time"), "degree %d", degree);
        }
}

Test(viscous, a_disturbance_does_not_grow_between_outflows)
{
    write_case("case.ini", "viscous/between_outflows");
    cr_expect_leq(number(run_cpu(1, "case.ini"), "speed_max"), 1e-6);
}

Test(viscous, keys_that_do_not_fit_are_refused)
{
    expect_failure(shell(CPU " check " COUETTE " --set equations.type=euler"), 2, "have no viscosity");
    expect_failure(shell(CPU " check " COUETTE " --set equations.viscosity=-1"), 2, "must be at least 0");
    expect_failure(shell(CPU " check " COUETTE " --set boundary.ymin.temperature=x-1"), 2, "'temperature' is -1");
    expect_failure(shell(CPU " check " COUETTE " --set boundary.ymin.rho=1"), 2, "'rho' has no effect");
}
