#include "poisson/exchange.h"

void *copy_on(struct poisson_machine *machine, size_t bytes, const void *values)
{
    void *memory = machine->methods->allocate(machine, bytes);
    if (memory && values)
        machine->methods->upload(machine, memory, values, bytes);
    return memory;
}

struct numbers numbers_on(struct poisson_machine *machine, size_t count, const double *values)
{
    double *data = copy_on(machine, count * sizeof *values, values);
    return (struct numbers){data, data ? count : 0};
}

struct indices indices_on(struct poisson_machine *machine, size_t count, const int32_t *values)
{
    int32_t *data = copy_on(machine, count * sizeof *values, values);
    return (struct indices){data, data ? count : 0};
}

ashlar_status exchange_open(struct exchange *exchange, struct poisson_machine *machine, struct pool *pool)
{
    exchange->packed = numbers_on(machine, exchange->sent.size, NULL);
    TRY(ALLOCATE(pool, exchange->leaving, exchange->sent.size));
    TRY(ALLOCATE(pool, exchange->arriving, exchange->received_count));
    return halo_init(&exchange->halo, pool, exchange->comm, exchange->neighbor_count, exchange->neighbors);
}

void exchange_run(struct exchange *exchange, struct poisson_machine *machine, struct numbers array)
{
    if (exchange->neighbor_count == 0)
        return;
    machine->methods->pick(machine, exchange->packed, array, exchange->sent);
    machine->methods->download(machine, exchange->leaving, exchange->packed.data, exchange->sent.size * sizeof(double));
    halo_start(&exchange->halo,
               (struct channel){exchange->leaving, exchange->arriving, exchange->width * (int)sizeof(double)});
    halo_finish(&exchange->halo);
    machine->methods->upload(machine, &array.data[exchange->first_received], exchange->arriving,
                             exchange->received_count * sizeof(double));
}
