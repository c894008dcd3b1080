/* Asks for the memory that comes next, a little at a time, while the processor is busy with arithmetic. The hardware
 * does not foresee it, because each array is read in short bursts. */
#pragma once

#include <stddef.h>

enum { CACHE_LINE = 64, PREFETCH_STREAMS = 3 };

/* In batches: most of an element's neighbours are nearer than this. */
enum { LOOK_AHEAD = 16 };

struct prefetch {
    struct {
        const char *next;
        size_t left, per_unit;
    } streams[PREFETCH_STREAMS];
    int count;
};

static inline void prefetch_now(const void *first, size_t bytes)
{
    for (size_t done = 0; done < bytes; done += CACHE_LINE)
        __builtin_prefetch((const char *)first + done, 0, 2);
}

/* Spreads a range over this many units of work. */
static inline void prefetch_plan(struct prefetch *plan, const void *first, size_t bytes, int units)
{
    const int stream = plan->count++;
    plan->streams[stream].next = first;
    plan->streams[stream].left = bytes;
    plan->streams[stream].per_unit = bytes / units + 1;
}

static inline void prefetch_some(struct prefetch *plan, int units)
{
    for (int i = 0; i < plan->count; i++) {
        const size_t share = plan->streams[i].per_unit * units;
        const size_t bytes = share < plan->streams[i].left ? share : plan->streams[i].left;
        if (bytes == 0)
            continue;
        prefetch_now(plan->streams[i].next, bytes);
        plan->streams[i].next += bytes;
        plan->streams[i].left -= bytes;
    }
}
