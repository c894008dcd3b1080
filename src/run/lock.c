#include "run/lock.h"

#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

static struct lock *held_locks;

/* A forked worker would otherwise keep the lock after its parent is killed. */
static void close_in_child(void)
{
    for (; held_locks; held_locks = held_locks->next) {
        close(held_locks->file);
        held_locks->held = false;
    }
}

static void watch_forks(void) { pthread_atfork(NULL, NULL, close_in_child); }

/* Unlike flock, this holds across the nodes of GPFS. Unlike F_SETLK, it holds between two runs of one process. */
static bool set_lock(int file, short type)
{
    return fcntl(file, F_OFD_SETLK, &(struct flock){.l_type = type, .l_whence = SEEK_SET}) == 0;
}

static ashlar_status refuse_second_run(int file, const char *folder)
{
    char holder[HOST_NAME_MAX + 40] = "";
    const bool known = pread(file, holder, sizeof holder - 1, 0) > 0;
    close(file);
    return BAD_INPUT(path_shown(folder).text,
                     "another run is writing into this folder%s%s%s; wait for it, or choose another --output. If one "
                     "command started both, its launcher is not that of the MPI that 'ashlar info' names",
                     known ? " (" : "", holder, known ? ")" : "");
}

static ashlar_status open_and_lock(struct lock *lock, const char *folder, int creation)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    const struct path path = path_join(folder, LOCK_NAME);
    const int file = open(path.text, O_RDWR | O_CLOEXEC | creation, 0666);
    if (file < 0)
        return creation ? cannot_write(path.text) : ASHLAR_OK;
    const bool locked = set_lock(file, F_WRLCK);
    if (!locked && (errno == EAGAIN || errno == EACCES))
        return refuse_second_run(file, folder);
    lock_release(lock);
    *lock = (struct lock){.file = file, .held = true, .unsupported = !locked, .next = held_locks};
    held_locks = lock;

    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    if (ftruncate(file, 0) == 0)
        dprintf(file, "process %d on %s", (int)getpid(), host);
    return ASHLAR_OK;
}

ashlar_status lock_take(struct lock *lock, const char *folder, bool create)
{
    return lock->held ? ASHLAR_OK : open_and_lock(lock, folder, create ? O_CREAT : 0);
}

void lock_release(struct lock *lock)
{
    if (!lock->held)
        return;
    struct lock **link = &held_locks;
    while (*link != lock)
        link = &(*link)->next;
    *link = lock->next;
    set_lock(lock->file, F_UNLCK); /* a child that has just been forked may not have closed its copy yet */
    close(lock->file);
    lock->held = false;
}

bool lock_renew(struct lock *lock, const char *folder)
{
    struct stat own;
    struct stat named;
    if (!lock->held)
        return false;
    if (stat(path_join(folder, LOCK_NAME).text, &named) != 0)
        return open_and_lock(lock, folder, O_CREAT | O_EXCL) == ASHLAR_OK;
    return fstat(lock->file, &own) == 0 && own.st_ino == named.st_ino;
}
