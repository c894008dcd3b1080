/* A hash map from 64-bit keys to numbers that are not negative. A zeroed one is empty. */
#pragma once

#include "base/pool.h"

struct key_map {
    size_t capacity, count;
    struct key_map_entry *entries;
};

/* Gives -1 for a key that is not there. */
int32_t key_map_find(const struct key_map *map, int64_t key);

/* Replaces any earlier value. */
ashlar_status key_map_put(struct key_map *map, struct pool *pool, int64_t key, int32_t value);

/* A key for a name, whatever its letter case. */
int64_t key_of_name(const char *name);
