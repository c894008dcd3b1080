/* Cases that hold only their physics, drawn at random across all that a user can choose. Nothing in them is tuned. */
#include "tests/support/program.h"
#include "tests/support/random.h"

#include "base/words.h"

#include <math.h>

PROGRAM_SUITE(defaults);

enum { DRAWS = 50 };
enum gas { EULER, NAVIER_STOKES, MHD, MIXTURE };

/* The formulas see the units as D, V and L. */
struct draw {
    uint64_t seed;
    enum gas gas;
    int dimension;
    bool single, curved;
    double density, speed;
    const char *text;
};

static const char *one_of(struct draw *draw, const char *const *words)
{
    return words[random_integer(&draw->seed, 0, words_count(words) - 1)];
}

static bool toss(struct draw *draw) { return random_integer(&draw->seed, 0, 1); }
static double decades(struct draw *draw, double least, double most)
{
    return pow(10, random_between(&draw->seed, least, most));
}

#define APPEND(draw, format, ...) ((draw)->text = format_text("%s" format, (draw)->text, __VA_ARGS__))

static void draw_equations(struct draw *draw)
{
    const double length = decades(draw, -6, 18);
    static const char *const keys[] = {"euler", "navier_stokes", "mhd\ngamma = 5/3",
                                       "multi_gas\ngamma = 1.4, 5/3, 1.3\ngas_constant = 1, 2, 0.5"};
    APPEND(draw, "[define]\nD = %.17g\nV = %.17g\nL = %.17g\n[equations]\ntype = %s\n", draw->density, draw->speed,
           length, keys[draw->gas]);
    if (draw->gas == NAVIER_STOKES)
        APPEND(draw, "viscosity = %g\n", decades(draw, -4, -1) * draw->density * draw->speed * length);
}

static void draw_scheme(struct draw *draw)
{
    APPEND(draw, "[scheme]\ndegree = %d\n", random_integer(&draw->seed, 1, draw->dimension == 2 ? 9 : 4));
    APPEND(draw, "volume_flux = %s\n",
           one_of(draw, draw->gas == MHD       ? WORDS("hindenlang_gassner", "derigs")
                        : draw->gas == MIXTURE ? WORDS("ranocha", "chandrashekar")
                                               : WORDS("ranocha", "chandrashekar", "kennedy_gruber", "shima")));
    APPEND(draw, "surface_flux = %s\n",
           one_of(draw, draw->gas == MHD ? WORDS("llf", "hll", "hlle") : WORDS("llf", "hll", "hlle", "hllc")));
    APPEND(draw, "[analysis]\nerrors = yes\n[time]\nend = 1e9*L/V\nintegrator = %s\n",
           one_of(draw, WORDS("ck45", "ssprk33", "ssprk43", "rkc73", "rkc84")));
}

/* The sides in y are the boundary. */
static void draw_mesh(struct draw *draw)
{
    APPEND(draw, "[mesh]\ntype = box\n%s",
           draw->dimension == 2 ? "min = 0, 0\nmax = L, L\ncells = 3, 3\nperiodic = x\n"
                                : "min = 0, 0, 0\nmax = L, L, L\ncells = 2, 2, 1\nperiodic = x, z\n");
    if (draw->curved)
        APPEND(draw, "%s", "map_x = x + 0.04*L*sin(2*pi*y/L)\nmap_y = y + 0.03*sin(2*pi*(x + z)/L)*(1.2*L - y)\n");
    if (toss(draw))
        APPEND(draw, "%s", "[refine]\nwhere = x + y < 0.7*L\n");
}

static struct draw draw_case(uint64_t seed)
{
    struct draw draw = {.seed = seed, .text = ""};
    draw.gas = random_integer(&draw.seed, EULER, MIXTURE);
    draw.dimension = random_integer(&draw.seed, 0, 3) ? 2 : 3;
    draw.single = !random_integer(&draw.seed, 0, 2);
    draw.curved = toss(&draw);
    draw.density = decades(&draw, -24, 24);
    draw.speed = decades(&draw, -3, 9);
    draw_equations(&draw);
    draw_scheme(&draw);
    draw_mesh(&draw);
    return draw;
}

static void set_densities(struct draw *draw, const char *density, const char *share)
{
    if (draw->gas == MIXTURE)
        APPEND(draw, "[initial]\nrho1 = D*%s*%s\nrho2 = D*%s*(1 - %s)\nrho3 = 0\n", density, share, density, share);
    else
        APPEND(draw, "[initial]\nrho = D*%s\n", density);
}

static const json_t *run(const struct draw *draw, int steps)
{
    write_file("drawn.ini", draw->text);
    const struct outcome outcome =
        shell(CPU " run drawn.ini --quiet --output none --json drawn.json --set time.max_steps=%d --precision %s",
              steps, draw->single ? "single" : "double");
    cr_assert_eq(outcome.status, 0, "%s\n%s", outcome.errors, draw->text);
    return read_json("drawn.json");
}

static const char *name_of(const json_t *summary, size_t variable)
{
    return json_string_value(json_array_get(json_object_get(summary, "variables"), variable));
}

static double unit_of(const struct draw *draw, const char *name)
{
    if (strchr("bp", name[0]))
        return sqrt(draw->density) * draw->speed;
    return draw->density * pow(draw->speed, name[0] == 'e' ? 2 : name[0] == 'm');
}

/* Of the sum of the variables whose names begin with `start`, as a share of it. */
static double drift_of(const json_t *summary, const char *start)
{
    double first = 0;
    double last = 0;
    for (size_t v = 0; v < length(summary, "variables"); v++)
        if (strncmp(name_of(summary, v), start, strlen(start)) == 0) {
            first += entry(summary, "totals_start", v);
            last += entry(summary, "totals", v);
        }
    return fabs(last / first - 1);
}

static void draw_uniform_flow(struct draw *draw, double noise)
{
    const char *type = one_of(draw, WORDS("state", "far_field", "outflow", "outflow\np = D*V^2", "slip_wall",
                                          draw->gas == NAVIER_STOKES ? "no_slip_wall" : "outflow"));
    const bool is_wall = strstr(type, "wall");
    const bool rests = is_wall && (draw->curved || type[0] == 'n' || draw->gas == MHD);
    const double speed = rests ? 0 : random_between(&draw->seed, 0, 2.5);
    const double angle = is_wall ? 0 : random_between(&draw->seed, 0, 2 * M_PI);
    set_densities(draw, format_text("(1 + %g*random(1))", noise), "0.75");
    APPEND(draw, "vx = V*%.17g\nvy = V*%.17g\np = D*V^2*(1 + %g*random(2))\n", speed * cos(angle), speed * sin(angle),
           noise);
    if (draw->gas == MHD)
        APPEND(draw, "%s", "bx = 0.6*sqrt(D)*V\nby = 0.4*sqrt(D)*V\nbz = 0.2*sqrt(D)*V\n");
    APPEND(draw, "[boundary]\ntype = %s\n", type);
}

Test(defaults, a_uniform_flow_with_noise_stays_uniform)
{
    for (uint64_t seed = 0; seed < DRAWS; seed++) {
        struct draw draw = draw_case(seed);
        const double noise = draw.single ? 1e-5 : 1e-9;
        draw_uniform_flow(&draw, noise);
        const json_t *summary = run(&draw, 400);
        cr_expect_eq(number(summary, "rejected_steps"), 0, "%s", draw.text);

        /* The energy is about 5 of its units. */
        for (size_t v = 0; v < length(summary, "l2"); v++) {
            const double error = entry(summary, "l2", v) / unit_of(&draw, name_of(summary, v));
            cr_expect_leq(error, 50 * noise, "%s is off by %g in\n%s", name_of(summary, v), error, draw.text);
        }
    }
}

static void draw_riemann_problem(struct draw *draw)
{
    const char *inside = format_text("abs(x/L - 0.5) < %g", random_between(&draw->seed, 0.1, 0.4));
    set_densities(draw, format_text("if(%s, 1, %g)", inside, decades(draw, -3, 0)), format_text("(%s)", inside));
    APPEND(draw, "p = D*V^2*if(%s, 1, %g)\n", inside, decades(draw, -4, 1));
    APPEND(draw, "vx = (%s)*V*%g\n", inside, random_between(&draw->seed, -4, 4));
    if (draw->gas == MHD)
        APPEND(draw, "bx = 0.5*sqrt(D)*V\nbz = if(%s, 0.7, -0.7)*sqrt(D)*V\n", inside);
    APPEND(draw, "[boundary]\ntype = %s\n", draw->gas == NAVIER_STOKES && toss(draw) ? "no_slip_wall" : "slip_wall");
}

Test(defaults, a_riemann_problem_ends_positive_and_conserves)
{
    for (uint64_t seed = 1000; seed < 1000 + DRAWS; seed++) {
        struct draw draw = draw_case(seed);
        draw_riemann_problem(&draw);
        const json_t *summary = run(&draw, 100);
        cr_expect(number(summary, "rho_min") > 0 && number(summary, "p_min") > 0, "%s", draw.text);

        const double tolerance = draw.single ? 3e-5 : 1e-12;
        const double mass = drift_of(summary, "rho");
        cr_expect_leq(mass, tolerance, "the mass is off by %g in\n%s", mass, draw.text);

        /* In MHD the energy drifts with div B. Viscous fluxes may overdraw a cold element, and that is reported. */
        const double energy = drift_of(summary, "energy");
        const double added = number(summary, "added_energy") / entry(summary, "totals_start", draw.dimension + 1);
        const double reported = draw.gas == NAVIER_STOKES ? fmin(added, 1e-3) : 0;
        cr_expect_leq(fabs(energy - reported), draw.gas == MHD ? 3e-2 : tolerance, "the energy is off by %g in\n%s",
                      energy, draw.text);
    }
}
