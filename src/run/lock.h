/* Keeps a second job out of a folder. The system holds the lock, so it ends with its process, however that ends. */
#pragma once

#include "base/error.h"

struct lock {
    int file;
    bool held;
    bool unsupported; /* the file system has no locks */
};

/* Does nothing if it is held already. Without `create` it passes over a folder that has never been locked. */
ashlar_status lock_take(struct lock *lock, const char *folder, bool create);
void lock_release(struct lock *lock);
