/* A folder's record of whose it is, and of which files in it Ashlar wrote. One process keeps it.
 *
 * A file counts as Ashlar's only while it has the content that it was written with. */
#pragma once

#include "base/files.h"
#include "base/json.h"

struct ledger {
    struct path folder;
    json_t *run;   /* its "id", the hash of its "case", its "ancestors" and, until it has a checkpoint, "from" */
    json_t *files; /* by name: a mark of the content */
    json_t *kept;  /* by name, for the checkpoints: the keep_checkpoints that each was written under */
    FILE *log;
};

/* A folder without a ledger gets one from its results, if they are plainly Ashlar's. This writes nothing. */
ashlar_status ledger_read(struct ledger *ledger, const char *folder);
void ledger_close(struct ledger *ledger);

/* Replaces the ledger on the disk, and opens it for ledger_note. */
ashlar_status ledger_write(struct ledger *ledger);

/* `kept` is for a checkpoint, and otherwise 0. */
ashlar_status ledger_note(struct ledger *ledger, const char *name, int kept);
void ledger_forget(struct ledger *ledger, const char *name);

/* The second looks at the file again. */
static inline bool ledger_lists(const struct ledger *ledger, const char *name)
{
    return json_object_get(ledger->files, name) != NULL;
}
bool ledger_owns(const struct ledger *ledger, const char *name);

/* Whether the folder's results lead up to this checkpoint, wherever it lies now. */
bool ledger_leads_to(const struct ledger *ledger, const char *path, const char *run_id, int64_t step);

/* Makes the folder that of a new run, which continues a checkpoint's if `run_id` is not NULL. The runs of `source` up
 * to that step become its ancestors. */
void ledger_start_run(struct ledger *ledger, const json_t *source, const char *run_id, int64_t step);

/* Tells two cases apart. Where a run has no identity of its own, this stands for it. */
json_t *case_hash(const char *case_text, bool single_precision);

/* One that no other run has. */
json_t *new_run_id(void);
