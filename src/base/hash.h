/* A 64-bit hash, for checksums and for random numbers that depend on a position alone. */
#pragma once

#include "base/portable.h"

#include <stdint.h>
#include <string.h>

/* Mixes with the constants of SplitMix64 (Steele, Lea and Flood, 2014). */
POINTWISE uint64_t hash_word(uint64_t hash, uint64_t word)
{
    uint64_t mixed = (hash ^ word) + 0x9e3779b97f4a7c15U;
    mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9U;
    mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111ebU;
    return mixed ^ (mixed >> 31);
}

POINTWISE uint64_t hash_double(uint64_t hash, double value)
{
    const double unsigned_zero = value + 0.0;
    uint64_t word = 0;
    memcpy(&word, &unsigned_zero, sizeof word);
    return hash_word(hash, word);
}

static inline uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        hash = hash_word(hash, ((const unsigned char *)bytes)[i]);
    return hash;
}

/* NULL differs from "". */
static inline uint64_t hash_text(uint64_t hash, const char *text)
{
    return text ? hash_bytes(hash, text, strlen(text) + 1) : hash;
}

/* Uniform in [0, 1). */
POINTWISE double hash_fraction(uint64_t hash) { return (double)(hash >> 11) * 0x1p-53; }
