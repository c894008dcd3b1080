/* A backend's fields, in the case's own units. Its Poisson solver holds one of them. */
#include "backend/backend.h"

#include "backend/units.h"
#include "poisson/poisson.h"

ashlar_status backend_create(backend_constructor *create, const struct config *config, const struct mesh *mesh,
                             struct backend *earlier, struct backend **result)
{
    SCRATCH(pool);
    const struct config *converted = NULL;
    *result = NULL;
    TRY(config_in_units(pool, config, &converted));
    const ashlar_status status = create(converted, mesh, earlier, result);
    if (*result) {
        (*result)->case_config = config;
        (*result)->element_nodes = mesh->nodes;
        (*result)->converted_formulas = *pool;
        *pool = (struct pool){0};
    }
    return status;
}

static bool has_units(const struct backend *backend, int field)
{
    return backend->case_config->options.single_precision && (field == FIELD_STATE || field == FIELD_INCREMENT);
}

ashlar_status backend_read(struct backend *backend, int field, struct range elements, double *values)
{
    if (field == FIELD_POTENTIAL)
        return poisson_read(backend->poisson, elements, values);
    TRY(backend->methods->read(backend, field, elements, values));
    if (has_units(backend, field))
        states_from_units(backend->case_config, elements.count, backend->element_nodes, 1, values);
    return ASHLAR_OK;
}

ashlar_status backend_read_remapped(struct backend *backend, struct range elements, double *values)
{
    TRY(backend->methods->read_remapped(backend, elements, values));
    states_from_units(backend->case_config, elements.count, backend->element_nodes, 1, values);
    return ASHLAR_OK;
}

ashlar_status backend_write(struct backend *backend, int field, struct range elements, const double *values)
{
    if (field == FIELD_POTENTIAL)
        return poisson_write(backend->poisson, elements, values);
    if (!has_units(backend, field))
        return backend->methods->write(backend, field, elements, values);
    SCRATCH(scratch);
    double *converted = NULL;
    TRY(ALLOCATE(scratch, converted, (size_t)elements.count * backend->widths[field] * backend->element_nodes));
    states_in_units(backend->case_config, elements.count, backend->element_nodes, values, converted);
    return backend->methods->write(backend, field, elements, converted);
}

void backend_destroy(struct backend *backend)
{
    if (!backend)
        return;
    struct pool formulas = backend->converted_formulas;
    poisson_destroy(backend->poisson);
    backend->methods->destroy(backend);
    pool_free(&formulas);
}
