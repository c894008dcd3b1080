/* File-system plumbing for one process. */
#pragma once

#include "base/error.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>

/* Longer than the system allows, so that a path that was cut short fails there. */
struct path {
    char text[PATH_MAX + NAME_MAX];
};

struct path path_join(const char *folder, const char *name);

/* Creates its parents too. */
ashlar_status make_folder(const char *folder);

#define CHECKPOINT_PATTERN "checkpoint_[0-9]*.h5"

struct listing {
    int count;
    struct dirent **entries; /* in the order of their names, with numbers compared by value */
};

/* The pattern is a shell's, with @(a|b) for alternatives. A folder that does not exist is empty. */
ashlar_status list_folder(const char *folder, const char *pattern, struct listing *listing);
void listing_free(struct listing *listing);

/* Removes the files that match, but for the last `kept` of them. */
ashlar_status remove_files(const char *folder, const char *pattern, int kept);

bool same_file(const char *a, const char *b);

/* A file is written under this name and then published, so that its real name never holds half a file. */
struct path partial_name(const char *path);

/* Flushes the partial file to the disk and renames it. */
ashlar_status publish(const char *path);

/* Creates the partial file if need be, and makes sure that the disk has room for it to grow to this size. */
ashlar_status reserve_partial(const char *path, double bytes);

/* The second publishes the file, unless a write to it has failed. */
ashlar_status open_partial(const char *path, FILE **file);
ashlar_status close_partial(const char *path, FILE *file);

ashlar_status write_whole(const char *path, const char *text);
