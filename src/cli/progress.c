/* Progress with the time left: a bar on a terminal, and plain lines in a log. */
#include "base/clock.h"
#include "cli/commands.h"
#include "cli/console.h"

enum { BAR_WIDTH = 20 };

static const double BAR_SECONDS = 0.1, LOG_SECONDS = 60;

/* fmax ignores the NaN of a missing limit. */
static double share_done(const ashlar_simulation *simulation, const json_t *setup)
{
    const double steps = (double)ashlar_steps(simulation) / number_at(setup, "max_steps");
    return ashlar_finished(simulation) ? 1 : fmax(ashlar_time(simulation) / number_at(setup, "end"), steps);
}

static void show(const ashlar_simulation *simulation, bool on_terminal, double share, double seconds_left)
{
    const int filled = (int)(share * BAR_WIDTH);
    if (on_terminal)
        say("\r\033[K[%.*s%*s]", filled, "####################", BAR_WIDTH - filled, "");
    say(" %3.0f%%  step %-6lld t %-9.4g dt %-9.3g %s left%s", floor(100 * share), (long long)ashlar_steps(simulation),
        ashlar_time(simulation), ashlar_step_size(simulation), duration_text(seconds_left).text,
        on_terminal ? "" : "\n");
}

ashlar_status step_with_progress(ashlar_simulation *simulation, const json_t *setup)
{
    const bool on_terminal = console_is_terminal();
    const double started = clock_seconds();
    const double start_share = share_done(simulation, setup);
    double shown = started;
    double shown_share = start_share;
    ashlar_status status = ASHLAR_OK;
    while (!ashlar_finished(simulation) && (status = ashlar_step(simulation)) == ASHLAR_OK) {
        const double now = clock_seconds();
        const double share = share_done(simulation, setup);
        if (floor(10 * share) <= floor(10 * shown_share) && now - shown < (on_terminal ? BAR_SECONDS : LOG_SECONDS))
            continue;
        shown = now;
        shown_share = share;
        show(simulation, on_terminal, share, (now - started) * (1 - share) / (share - start_share));
    }
    say(on_terminal ? "\n\n" : "\n");
    return status;
}
