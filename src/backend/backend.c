/* A backend together with its Poisson solver, which holds one of the fields. */
#include "backend/backend.h"

#include "poisson/poisson.h"

ashlar_status backend_read(struct backend *backend, int field, struct range elements, double *values)
{
    return field == FIELD_POTENTIAL ? poisson_read(backend->poisson, elements, values)
                                    : backend->methods->read(backend, field, elements, values);
}

ashlar_status backend_write(struct backend *backend, int field, struct range elements, const double *values)
{
    return field == FIELD_POTENTIAL ? poisson_write(backend->poisson, elements, values)
                                    : backend->methods->write(backend, field, elements, values);
}

void backend_destroy(struct backend *backend)
{
    if (!backend)
        return;
    poisson_destroy(backend->poisson);
    backend->methods->destroy(backend);
}
