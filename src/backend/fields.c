#include "backend/fields.h"

#include "backend/background.h"
#include "backend/chunks.h"
#include "backend/forcing.h"
#include "backend/formulas.h"
#include "backend/geometry.h"
#include "backend/potential.h"
#include "backend/units.h"
#include "base/clock.h"
#include "base/numbers.h"
#include "base/ranks.h"
#include "poisson/poisson.h"

static bool formulas_use_position(const struct config *config)
{
    unsigned uses = config->adapt.variable.uses | config->averages.uses | config->diffusion_laws.uses |
                    config->tracer_source.rates.uses;
    for (int i = 0; i < config->output.integrals.count; i++)
        uses |= config->output.integrals.list[i].formula.uses;
    return uses & USES_POSITION || reads_position(&config->source);
}

static bool has_boundary_formulas(const struct config *config)
{
    bool found = false;
    for (int i = 0; i < config->mesh.boundary_count; i++)
        found |= config->mesh.boundaries[i].state.outputs || config->mesh.boundaries[i].tracers.outputs;
    return found;
}

/* The boundary behind an element's face, or NULL. */
static const struct boundary_config *boundary_at(const struct config *config, const struct mesh *mesh, int32_t element,
                                                 int face)
{
    const int section = mesh_section_of(mesh, mesh->faces.links[(size_t)element * 2 * mesh->dimension + face].slot);
    return section < 0 ? NULL : &config->mesh.boundaries[section];
}

/* Whether a source or a boundary that uses t acts on the element. */
static void fill_is_forced(const struct config *config, const struct mesh *mesh, int32_t element, double *value)
{
    *value = ((config->source.uses | config->diffusion_laws.uses) & USES_TIME) != 0;
    for (int face = 0; face < 2 * mesh->dimension; face++) {
        const struct boundary_config *boundary = boundary_at(config, mesh, element, face);
        *value = *value != 0 || (boundary && boundary_uses_time(boundary));
    }
}

/* For each direction. */
static void fill_has_outflow(const struct config *config, const struct mesh *mesh, int32_t element, double *values)
{
    for (int face = 0; face < 2 * mesh->dimension; face++) {
        const struct boundary_config *boundary = boundary_at(config, mesh, element, face);
        values[face / 2] = (face % 2 && values[face / 2] != 0) || (boundary && is_outflow(boundary->rule));
    }
}

void list_fields(const struct config *config, bool cartesian, bool has_neighbours, struct field *fields)
{
    const int dimension = config->mesh.dimension;
    const int face_nodes = integer_power(config->degree + 1, dimension - 1);
    const int nodes = face_nodes * (config->degree + 1);
    const int mortar_faces = 1 + (1 << (dimension - 1));
    const int variables = config->equations->variables;
    const int tracers = config->equations->tracers;
    const bool viscous = config->equations->viscous;
    const bool is_stirred = config->forcing.power > 0;
    const bool self_gravity = config->self_gravity.enabled;
    const bool has_potential = config->potential.outputs > 0;
    const bool has_background = config->background.outputs > 0;
    const bool projects = config->mortars == MORTARS_PROJECTION;
    const bool sends_means = projects && config->limits_mortars && has_neighbours;
#define STATES_IF(condition) .width = (condition) ? variables : 0, .is_state = true, .interleaved = true
#define STEADY_STATE(key) .name = (key), STATES_IF(config->time.steady > 0), .stored = true, .cleared = true
#define STEADY_HISTORY(key) \
    .name = (key), .width = variables * config->time.history, .is_single = true, .stored = true, .cleared = true
#define FIELD_ROW(member, ...) {__VA_ARGS__},
    const struct field rows[] = {FIELDS(FIELD_ROW)};
    for (int i = 0; i < FIRST_ADDED_FIELD; i++) {
        fields[i] = rows[i];
        fields[i].points = rows[i].points ? rows[i].points : rows[i].on == ON_ELEMENTS ? nodes : face_nodes;
        fields[i].remapped &= rows[i].width > 0;
        fields[i].stored &= rows[i].width > 0;
    }
}

int32_t backend_item_count(const struct backend *backend, enum field_items on)
{
    const struct mesh *mesh = backend->mesh;
    const struct faces *faces = &mesh->faces;
    const int32_t counts[ITEM_KINDS] = {
        [ON_ELEMENTS] = mesh->elements,
        [ON_CURVED] = backend->curved_count,
        [ON_SLOTS] = faces->slot_count,
        [ON_BUFFER] = faces->trace_count,
        [ON_BOUNDARIES] = faces->small[0].first - faces->first_buffered,
        [ON_MORTARS] = faces->large.count,
        [ON_HALO] = faces->received_count,
        [ON_TRANSPORT] = faces->large.first + (backend->config->source_adds_mass ? mesh->elements : 0),
    };
    return counts[on];
}

static ashlar_status allocate_field(struct backend *backend, int number)
{
    const struct field *field = &backend->fields[number];
    const bool is_float = field->is_single || (backend->config->options.single_precision && !field->is_double);
    struct array *array = array_of(backend, number);
    *array =
        (struct array){NULL,
                       field->between_kernels && backend->fuses_interfaces ? 0 : backend_item_count(backend, field->on),
                       (uint16_t)field->points,
                       (uint8_t)field->width,
                       field->is_integer ? STORED_INT
                       : is_float        ? STORED_FLOAT
                                         : STORED_DOUBLE,
                       field->interleaved};
    const size_t bytes = round_up(array->items, backend->lanes) * item_bytes(*array);
    if (bytes == 0)
        return ASHLAR_OK;
    array->data = backend->methods->allocate(backend, bytes, field->is_overwritten);
    if (!array->data)
        return ASHLAR_SYSTEM_ERROR;
    if (field->cleared)
        backend_copy(backend, *array, NULL);
    return ASHLAR_OK;
}

ashlar_status backend_lay_out(struct backend *backend, struct backend *earlier)
{
    const struct mesh *mesh = backend->mesh;
    struct view *view = backend->view;
    list_fields(backend->config, mesh_is_cartesian(mesh), rank_count(mesh->comm) > 1, backend->fields);
    const double start = clock_seconds();
    TRY(backend_place_tables(backend));
    backend->layout_seconds = clock_seconds() - start;
    TRY(backend_allocate_scratch(backend));

    /* The geometry comes first, so that its buffers are free again before the state is allocated. */
    for (int field = 0; field < FIRST_ADDED_FIELD; field++)
        if (backend->fields[field].fill || field == FIELD_NUMBER(normals))
            TRY(allocate_field(backend, field));
    TRY(backend_fill_fields(backend, earlier));
    for (int field = 0; field < FIRST_ADDED_FIELD; field++)
        if (array_of(backend, field)->points == 0 && field != FIELD_SELF_POTENTIAL)
            TRY(allocate_field(backend, field));
    view->potential = view->potential.width ? view->potential : view->fixed_potential;
    backend->boundary_time = NAN;
    return ASHLAR_OK;
}

ashlar_status backend_add_field(struct backend *backend, int number, struct field field)
{
    field.is_double = field.cleared = true;
    field.points = backend->mesh->nodes;
    backend->fields[number] = field;
    TRY(allocate_field(backend, number));
    return backend_place(backend, backend->added, MAX_ADDED_FIELDS, sizeof(struct array), &backend->view->added_fields);
}

ashlar_status backend_hold_potential(struct backend *backend)
{
    backend->fields[FIELD_SELF_POTENTIAL].is_double = true;
    return backend->view->self_potential.data ? ASHLAR_OK : allocate_field(backend, FIELD_SELF_POTENTIAL);
}
