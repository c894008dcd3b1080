/* The extensions of x86-64 that the build may have used. */
#pragma once

#include <stdint.h>

enum cpuid_register { EAX, EBX, ECX, EDX };

/* The bits of XCR0 that the operating system sets if it saves these registers. */
enum register_state { SSE_STATE = 0, AVX_STATE = 0x6, AVX512_STATE = 0xe6 };

struct extension {
    const char *name;
    uint32_t leaf, subleaf;
    enum cpuid_register word;
    int bit;
    enum register_state state;
};

/* It ends with one that has no name. */
extern const struct extension used_extensions[];
