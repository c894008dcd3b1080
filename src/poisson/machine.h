/* Where the Poisson solver keeps its arrays and runs its kernels: the CPU, or a GPU.
 *
 * A machine's first failure is kept, later work is skipped, and `status` reports it. */
#pragma once

#include "base/error.h"
#include "poisson/task.h"

struct poisson_machine {
    const struct poisson_machine_methods *methods;
    int lanes;
    bool shares_scratch; /* it takes one batch at a time through all the kernels of a call */
};

struct poisson_machine_methods {
    void (*destroy)(struct poisson_machine *machine);
    ashlar_status (*status)(struct poisson_machine *machine);

    /* Zeroed, or NULL. It lasts as long as the machine. */
    void *(*allocate)(struct poisson_machine *machine, size_t bytes);
    void (*upload)(struct poisson_machine *machine, void *to, const void *from, size_t bytes);

    /* Waits for all earlier work. */
    void (*download)(struct poisson_machine *machine, void *to, const void *from, size_t bytes);

    /* Each kernel may read what those before it have left in the same batch. */
    void (*run)(struct poisson_machine *machine, const struct poisson_task *task, int count,
                const enum poisson_kernel *kernels);

    /* `steps` are the host's copy of the program's, from its `first` on. */
    void (*run_links)(struct poisson_machine *machine, struct link_program program, int first, int count,
                      const struct link_step *steps);

    /* to[i] = from[places[i]] */
    void (*pick)(struct poisson_machine *machine, struct numbers to, struct numbers from, struct indices places);

    void (*run_scalars)(struct poisson_machine *machine, const struct scalar_task *task);

    /* Adds its equal share of the terms to each sum. Those are in the machine's memory too. */
    void (*add_up)(struct poisson_machine *machine, struct numbers terms, int count, struct exact_sum *sums);
};

ashlar_status poisson_cpu_machine(struct poisson_machine **machine);
