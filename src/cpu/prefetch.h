/* Asks for the memory that comes next, a little at a time, while the processor is busy with arithmetic. The hardware
 * does not foresee it, because each array is read in short bursts. */
#pragma once

#include <stddef.h>

enum { CACHE_LINE = 64, PREFETCH_RUNS = 512 };

struct prefetch {
    struct prefetch_run {
        const char *next, *end;
    } runs[PREFETCH_RUNS];
    int count, current;
    size_t bytes, per_unit;
};

static inline void prefetch_now(const void *first, size_t bytes)
{
    for (size_t done = 0; done < bytes; done += CACHE_LINE)
        __builtin_prefetch((const char *)first + done, 0, 2);
}

static inline void prefetch_clear(struct prefetch *plan)
{
    plan->count = plan->current = 0;
    plan->bytes = 0;
}

/* A plan that is full ignores the rest. */
static inline void prefetch_add(struct prefetch *plan, const void *first, size_t bytes)
{
    if (plan->count == PREFETCH_RUNS)
        return;
    plan->runs[plan->count++] = (struct prefetch_run){first, (const char *)first + bytes};
    plan->bytes += bytes;
}

/* Shares the plan out among this many units of work. */
static inline void prefetch_spread(struct prefetch *plan, int units)
{
    plan->per_unit = (plan->bytes / CACHE_LINE / units + 1) * CACHE_LINE;
}

static inline void prefetch_some(struct prefetch *plan, int units)
{
    for (ptrdiff_t share = (ptrdiff_t)plan->per_unit * units; share > 0 && plan->current < plan->count;) {
        struct prefetch_run *run = &plan->runs[plan->current];
        const ptrdiff_t bytes = run->end - run->next < share ? run->end - run->next : share;
        prefetch_now(run->next, (size_t)bytes);
        run->next += bytes;
        share -= bytes;
        plan->current += run->next == run->end;
    }
}
