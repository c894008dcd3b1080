#include "run/lock.h"

#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

static ashlar_status refuse(int file, const char *folder)
{
    char holder[HOST_NAME_MAX + 40] = "";
    const bool known = pread(file, holder, sizeof holder - 1, 0) > 0;
    close(file);
    return BAD_INPUT(folder,
                     "another run is writing into this folder%s%s%s; wait for it, or choose another --output. If one "
                     "command started both, its launcher is not that of the MPI that 'ashlar info' names",
                     known ? " (" : "", holder, known ? ")" : "");
}

ashlar_status lock_take(struct lock *lock, const char *folder, bool create)
{
    if (lock->held)
        return ASHLAR_OK;
    const struct path path = path_join(folder, ".ashlar-lock");
    const int file = open(path.text, O_RDWR | O_CLOEXEC | (create ? O_CREAT : 0), 0666);
    if (file < 0)
        return create ? cannot_write(path.text) : ASHLAR_OK;
    lock->unsupported = flock(file, LOCK_EX | LOCK_NB) != 0;
    if (lock->unsupported && errno == EWOULDBLOCK)
        return refuse(file, folder);
    lock->file = file;
    lock->held = true;

    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    if (ftruncate(file, 0) == 0)
        dprintf(file, "process %d on %s", (int)getpid(), host);
    return ASHLAR_OK;
}

void lock_release(struct lock *lock)
{
    if (lock->held)
        close(lock->file);
    lock->held = false;
}
