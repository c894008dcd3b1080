/* What the command prints. Only the first rank does. */
#pragma once

#include "base/json.h"

void console_open(bool quiet);

PRINTF_LIKE(1) void say(const char *format, ...);

/* To standard error, quiet or not. */
PRINTF_LIKE(1) void complain(const char *format, ...);

bool console_is_terminal(void);

struct short_text {
    char text[32];
};

struct short_text duration_text(double seconds);
struct short_text bytes_text(double bytes);
