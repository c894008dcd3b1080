/* history.csv, which the first rank writes. A row is a JSON object from column names to numbers. */
#pragma once

#include "io/json.h"

#include <stdio.h>

struct history {
    FILE *file;
    const char *path;
    json_t *columns;   /* an object, for the order of its keys */
    int64_t last_step; /* or -1 */
};

/* Starts the file with the rows of the file `earlier`, if there is one, up to `step`. The columns are that file's,
 * followed by those of `row` that it lacks. */
ashlar_status history_open(struct history *history, const char *path, const char *earlier, int64_t step, json_t *row);

/* The row is on the disk when this returns. A row for a step that the file already has is passed over. */
ashlar_status history_append(struct history *history, json_t *row);

void history_close(struct history *history);
