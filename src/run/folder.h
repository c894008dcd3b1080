/* The output folder, which belongs to one run. All of this is for the first rank alone, but for folder_path.
 *
 * A result is removed only under "overwrite" or by the checkpoints' rotation, and only if the ledger owns it. Whatever
 * else is in the way is set aside. */
#pragma once

#include "case/config.h"
#include "io/ledger.h"

struct checkpoint;

/* Keeps a second job out of a folder. The system holds the lock, so it ends with its process, however that ends. */
struct lock {
    int file;
    bool held;
    bool unsupported; /* the file system has no locks */
};

struct folder {
    struct lock lock;
    struct ledger ledger;
};

PRINTF_LIKE(2) struct path folder_path(const struct config *config, const char *format, ...);

/* Refuses a folder that another run is using, or whose files this one may neither replace nor continue. */
ashlar_status folder_check(struct folder *folder, const struct config *config);

struct resumption {
    bool in_place;       /* the checkpoint lies in the folder, under its own name */
    bool repeats;        /* the folder's later results are what this run will compute again */
    struct path history; /* the one to continue, or empty */
};

/* Creates and locks the folder, clears the way from the run's first step on, and writes case.ini. */
ashlar_status folder_open(struct folder *folder, const struct config *config, const struct checkpoint *restart,
                          json_t *warnings, struct resumption *resumed);
void folder_close(struct folder *folder);

/* Enters a file that was just written in the ledger. After a checkpoint, it removes those that are no longer kept. */
ashlar_status folder_note(struct folder *folder, const struct config *config, const char *path);

/* For a file that stands for the run's latest state. It replaces only what the ledger owns. */
ashlar_status folder_update(struct folder *folder, const struct config *config, const char *name, const char *text);

/* Lists, for ParaView, those of the snapshots at `times` that are in the folder. */
ashlar_status series_write(struct folder *folder, const struct config *config, const json_t *times);

/* Adds the last of those frames, in a time that does not grow with their number. */
ashlar_status series_extend(struct folder *folder, const struct config *config, const json_t *times);
