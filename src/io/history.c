#include "io/history.h"

#include "io/csv.h"
#include "io/files.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

static void read_columns(FILE *earlier, json_t *columns)
{
    char *line = NULL;
    size_t capacity = 0;
    if (getline(&line, &capacity, earlier) > 0) {
        line[strcspn(line, "\r\n")] = '\0';
        for (char *rest = line; rest;)
            json_object_set_new(columns, strsep(&rest, ","), json_null());
    }
    free(line);
}

/* A killed run leaves rows past its last checkpoint, and perhaps half a row. */
static void copy_rows(struct history *history, FILE *earlier, int64_t step, size_t added_columns, FILE *file)
{
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, earlier) > 0 && strchr(line, '\n') && strtoll(line, NULL, 10) <= step) {
        history->last_step = strtoll(line, NULL, 10);
        fwrite(line, 1, strcspn(line, "\r\n"), file);
        for (size_t i = 0; i < added_columns; i++)
            fputs(",nan", file);
        fputc('\n', file);
    }
    free(line);
}

ashlar_status history_open(struct history *history, const char *path, const char *earlier_path, int64_t step,
                           json_t *row)
{
    FILE *file = NULL;
    *history = (struct history){.path = path, .columns = json_object(), .last_step = -1};
    TRY(open_partial(path, &file));
    FILE *earlier = earlier_path ? fopen(earlier_path, "r") : NULL;
    if (earlier)
        read_columns(earlier, history->columns);
    const size_t earlier_columns = json_object_size(history->columns);
    json_object_update_missing(history->columns, row);

    const char *name = NULL;
    json_t *value = NULL;
    const char *separator = "";
    json_object_foreach (history->columns, name, value) {
        fprintf(file, "%s%s", separator, name);
        separator = ",";
    }
    fputc('\n', file);
    if (earlier) {
        copy_rows(history, earlier, step, json_object_size(history->columns) - earlier_columns, file);
        fclose(earlier);
    }
    TRY(close_partial(path, file));
    history->file = fopen(path, "a");
    return history->file ? ASHLAR_OK : FAIL(ASHLAR_SYSTEM_ERROR, "%s: cannot write it: %s", path, strerror(errno));
}

/* A wall may first get faces when the mesh changes. */
static ashlar_status make_room(struct history *history, json_t *row)
{
    const size_t columns = json_object_size(history->columns);
    json_object_update_missing(history->columns, row);
    if (json_object_size(history->columns) == columns)
        return ASHLAR_OK;
    const char *path = history->path;
    history_close(history);
    return history_open(history, path, path, INT64_MAX, row);
}

ashlar_status history_append(struct history *history, json_t *row)
{
    const int64_t step = (int64_t)number_at(row, "step");
    if (step <= history->last_step)
        return ASHLAR_OK;
    if (!history->file)
        return FAIL(ASHLAR_SYSTEM_ERROR, "%s: it could not be opened again", history->path);
    TRY(make_room(history, row));
    history->last_step = step;

    const char *name = NULL;
    json_t *value = NULL;
    char separator = '\0';
    json_object_foreach (history->columns, name, value) {
        csv_put(history->file, separator, number_at(row, name));
        separator = ',';
    }
    fputc('\n', history->file);
    if (fflush(history->file) != 0 || fsync(fileno(history->file)) != 0)
        return FAIL(ASHLAR_SYSTEM_ERROR, "%s: cannot write it: %s", history->path, strerror(errno));
    return ASHLAR_OK;
}

void history_close(struct history *history)
{
    if (history->file)
        fclose(history->file);
    json_decref(history->columns);
    *history = (struct history){0};
}
