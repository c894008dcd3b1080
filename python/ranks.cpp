#include "ranks.h"

#include "base/singleton.h"

#include <ashlar/ashlar.h>

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <set>
#include <string>
#include <unistd.h>
#include <vector>

namespace ranks
{
namespace
{

constexpr int no_rank = INT_MAX;

/* For each exit communicator, the first rank that is known to have exited. */
std::map<MPI_Fint, int> &first_exits()
{
    static auto *const all = new std::map<MPI_Fint, int>; /* it is still needed when the process exits */
    return *all;
}

int size_of(MPI_Comm comm)
{
    int size = 1;
    MPI_Comm_size(comm, &size);
    return size;
}

std::set<std::string> names_in_environment()
{
    std::set<std::string> names;
    for (char **entry = environ; *entry; entry++) {
        const std::string assignment = *entry;
        names.insert(assignment.substr(0, assignment.find('=')));
    }
    return names;
}

/* MPI_Finalize calls this first, whoever calls that. */
int announce_exit(MPI_Comm, int, void *, void *)
{
    std::vector<MPI_Request> requests;
    for (auto &[handle, first] : first_exits()) {
        if (first != no_rank)
            continue;
        MPI_Comm_rank(MPI_Comm_f2c(handle), &first);
        MPI_Iallreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, MPI_Comm_f2c(handle), &requests.emplace_back());
    }
    return MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
}

int new_key(MPI_Comm_delete_attr_function *on_delete)
{
    int key = MPI_KEYVAL_INVALID;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_delete, &key, nullptr);
    return key;
}

struct exit_plan {
    bool finalizes;
    int new_status;
    pid_t process;
};

void on_process_exit(int status, void *context)
{
    const exit_plan &plan = *static_cast<const exit_plan *>(context);
    if (plan.process != getpid())
        return;
    status = plan.new_status ? plan.new_status : status;
    int ended = 0;
    MPI_Finalized(&ended);
    if (!ended && status != 0 && status != ASHLAR_STOPPED)
        end_job(status);
    if (!ended && plan.finalizes)
        MPI_Finalize();
    if (plan.new_status) {
        std::fflush(nullptr);
        _exit(status);
    }
}

} // namespace

void begin()
{
    const std::set<std::string> before = names_in_environment();
    skip_networks_if_singleton();
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);

    /* Without a launcher, Open MPI leaves variables that make a child take itself for a part of this job. */
    if (size_of(MPI_COMM_WORLD) == 1)
        for (const std::string &name : names_in_environment())
            if (before.count(name) == 0)
                unsetenv(name.c_str());
}

void end_at_exit(bool finalizes, int new_status)
{
    static exit_plan plan;
    plan = {finalizes, new_status, getpid()};
    on_exit(on_process_exit, &plan);
}

void end_job(int status)
{
    if (size_of(MPI_COMM_WORLD) == 1)
        return;
    std::fflush(nullptr);
    sleep(1); /* for ranks that fail alike, of which often only the first says why */
    MPI_Abort(MPI_COMM_WORLD, status);
}

MPI_Comm exit_comm_of(MPI_Comm comm)
{
    if (size_of(comm) == 1)
        return MPI_COMM_NULL;
    static const int key = new_key(MPI_COMM_NULL_DELETE_FN);
    void *handle = nullptr;
    int found = 0;
    MPI_Comm_get_attr(comm, key, &handle, &found);
    if (found)
        return MPI_Comm_f2c(*static_cast<MPI_Fint *>(handle));
    if (first_exits().empty())
        MPI_Comm_set_attr(MPI_COMM_SELF, new_key(announce_exit), nullptr);
    MPI_Comm exit_comm = MPI_COMM_NULL;
    MPI_Comm_dup(comm, &exit_comm);
    const auto entry = first_exits().emplace(MPI_Comm_c2f(exit_comm), no_rank).first;
    MPI_Comm_set_attr(comm, key, const_cast<MPI_Fint *>(&entry->first));
    return exit_comm;
}

int first_to_exit(MPI_Comm exit_comm)
{
    if (exit_comm == MPI_COMM_NULL)
        return -1;
    int &first = first_exits()[MPI_Comm_c2f(exit_comm)];
    if (first == no_rank) {
        MPI_Request request = MPI_REQUEST_NULL; /* a blocking reduction would not match that of announce_exit */
        MPI_Iallreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, exit_comm, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    return first == no_rank ? -1 : first;
}

} // namespace ranks
