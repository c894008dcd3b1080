/* Asks for the memory that comes next, a little at a time, while the processor is busy with arithmetic. The hardware
 * does not foresee it, because each array is read in short bursts. */
#pragma once

#include "base/numbers.h"
#include "physics/pointwise.h"

#include <stddef.h>

enum { CACHE_LINE = 64, MAX_PIECES = 16384, FRACTION_BITS = 8 };

/* A piece has a fixed size, so that fetching it takes no loop. */
enum { PIECE_BYTES = sizeof(struct state) };

struct prefetch {
    const char *pieces[MAX_PIECES];
    int count, done;
    int due, per_call; /* in fractions of a piece, so that the fetching is even */
};

POINTWISE void prefetch_now(const void *first, size_t bytes)
{
    for (size_t done = 0; done < bytes; done += CACHE_LINE)
        __builtin_prefetch((const char *)first + done);
}

/* A loop over states this wide gains from asking for a later node's, even though the plan has brought them near. */
enum { LOOKS_AHEAD = PIECE_BYTES >= 8 * CACHE_LINE };

/* In 3D what is fetched a whole step early leaves the second-level cache again. In 2D a step takes little longer than
 * a fetch. */
enum { FETCHES_LATE = DIMENSION == 3 };

static inline void prefetch_clear(struct prefetch *plan) { plan->count = plan->done = plan->due = plan->per_call = 0; }

/* A plan that is full ignores the rest. */
static inline void prefetch_add(struct prefetch *plan, const void *first, size_t bytes)
{
    const char **pieces = &plan->pieces[plan->count];
    const int count = smaller((int)((bytes + PIECE_BYTES - 1) / PIECE_BYTES), MAX_PIECES - plan->count);
    for (ptrdiff_t i = 0; i < count; i++)
        pieces[i] = (const char *)first + i * PIECE_BYTES;
    plan->count += count;
}

static inline void prefetch_add_pieces(struct prefetch *plan, const struct state *states, const int32_t *indices,
                                       int count)
{
    const char **pieces = &plan->pieces[plan->count];
    count = smaller(count, MAX_PIECES - plan->count);
    for (int i = 0; i < count; i++)
        pieces[i] = (const char *)&states[indices[i]];
    plan->count += count;
}

/* Spreads the plan over this many calls of prefetch_some. */
static inline void prefetch_spread(struct prefetch *plan, int calls)
{
    plan->per_call = (plan->count << FRACTION_BITS) / calls + 1;
}

POINTWISE void prefetch_some(struct prefetch *plan)
{
    plan->due = smaller(plan->due + plan->per_call, plan->count << FRACTION_BITS);
    const int end = plan->due >> FRACTION_BITS;
    for (int i = plan->done; i < end; i++)
        prefetch_now(plan->pieces[i], PIECE_BYTES);
    plan->done = end;
}
