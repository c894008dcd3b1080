/* What the solver asks of a backend. Its methods work in the units of units.h.
 *
 * Passes and kernels return nothing. A device's first failure is kept, later work is skipped, and the next method that
 * returns a status reports it. So a rank whose device fails still takes part in every exchange, and nobody hangs. */
#pragma once

#include "backend/channels.h"
#include "backend/paired_members.h"
#include "kernels/list.h"
#include "mesh/forest/remapping.h"

enum pass {
    PASS_BOUNDARIES,
    PASS_GRADIENTS,  /* and the stresses */
    PASS_INTERFACES, /* of a group: those within the rank, or those at the halo */
    PASS_PROLONG2MORTARS,
    PASS_MORTAR_FLUX,
    PASS_ELEMENTS,       /* of a group: the volume and surface terms, the source and the update */
    PASS_MODAL_ENERGIES, /* of a state that no stage has measured */
    PASS_CLASSES,        /* lists what is active in each inner stage of a paired step */
    PASS_COUNT
};

enum { MAX_STAMPS = 128, FAILED_AFTER_STEP = 255 };

/* ON_CURVED is for the elements that mesh_count_curved counts. Their `fill` takes an element's own number. */
enum field_items {
    ON_ELEMENTS,
    ON_CURVED,
    ON_SLOTS,
    ON_BUFFER,
    ON_BOUNDARIES,
    ON_MORTARS,
    ON_HALO,
    ON_TRANSPORT,
    ITEM_KINDS
};

/* Some numbers at each point of some items. kernels/fields.h lists the built-in fields. */
struct field {
    const char *name; /* in checkpoints */
    int width;        /* 0 if the case has no use for it */
    bool remapped;    /* conservatively, when the mesh adapts. Other fields are zero after that. */
    bool stored;      /* in checkpoints. A field that a checkpoint lacks is zero after a restart. */
    enum field_items on;
    int points;                            /* 0 for the nodes of an element or a face */
    bool is_double, is_single, is_integer; /* otherwise it has the working precision */
    bool interleaved, cleared;
    bool is_overwritten;  /* each batch is written whole before it is read */
    bool between_kernels; /* a backend that fuses the interfaces into its element pass has a width, but no items */
    bool is_state;        /* its components have the conserved variables' units */
    double unit;          /* of other fields, in the case's units; 0 for 1 */

    /* Gives values[component][point] of one item, in the backend's units. */
    void (*fill)(const struct config *config, const struct mesh *mesh, int32_t item, double *values);
};

/* How often an element was limited, and what its floors added. */
enum { LIMITER_ACTIONS, LIMITER_MASS, LIMITER_ENERGY, LIMITER_TOTALS };

struct step_report {
    double bounds[STEP_BOUNDS];
    double limiter_totals[LIMITER_TOTALS]; /* since the last report */
    bool unphysical;                       /* some element is, or was in a stage */
    bool negative_mean;                    /* more heat, or more of a gas, left an element than it had */
};

struct poisson;
struct poisson_runtime;

struct backend {
    /* The constructor sets these. */
    const struct backend_methods *methods;
    const struct config *config; /* in the backend's units */
    const struct mesh *mesh;
    struct view *view;
    int lanes;
    size_t scratch_values;   /* how many a chunk of elements should take */
    double nodes_per_second; /* roughly, in a stage that fills a GPU; 0 for the CPU */
    struct halo_buffers halo;
    enum mortar_variant mortar_kernels; /* what a GPU really runs */
    enum element_variant element_kernel;

    struct pool pool, config_pool;
    struct field fields[MAX_FIELDS];
    struct array added[MAX_ADDED_FIELDS];
    void *scratch, *partial_sums;
    double *sums_on_host;    /* room for those, if each step needs some */
    double *forcing_on_host; /* the coefficients, before they are written */
    size_t scratch_bytes;
    const struct remapping *plan;         /* by which the mesh has changed since this backend was made, or NULL */
    struct array sources;                 /* of the plan by which this one was made */
    int32_t curved_count, *curved_places; /* see mesh_count_curved; 0 and NULL on a Cartesian mesh */
    double layout_seconds;                /* that the host took for its tables and its new geometry */
    struct array code;                    /* of all formulas, each of which begins at its first_instructions */
    int32_t *first_instructions;
    struct poisson *poisson;       /* or NULL */
    struct paired_classes classes; /* on the host, for PASS_CLASSES */
    bool modal_energies_current;
    bool diffusion_laws_evaluated, diffusion_current; /* ever; and for this state, by the latest report */
    double boundary_time;                             /* at which their formulas were evaluated, or NaN */

    /* A backend may evaluate the inner interfaces in its element passes, and then gets no pass for them. While `timed`
     * is set, it adds up what they take there, and any gradients. */
    bool fuses_interfaces, timed;
    double interface_seconds, gradient_seconds;
};

/* Pairs of items, in lists that `place` has given. NULL counts from 0. A negative `from` leaves its item alone. */
struct item_pairs {
    int32_t count;
    const int32_t *to, *from;
};

struct backend_methods {
    void (*destroy)(struct backend *backend);

    /* These give NULL if they fail. The CPU also computes on padding, so it clears what will not be overwritten whole.
     * `place` makes a table readable by kernels; the host's copy outlives the backend. */
    void *(*allocate)(struct backend *backend, size_t bytes, bool is_overwritten);
    void *(*place)(struct backend *backend, void *table, size_t bytes);

    /* values[item][component][point]. Writing an array's last item fills its batch. */
    ashlar_status (*write)(struct backend *backend, struct array array, struct range items, const double *values);
    ashlar_status (*read)(struct backend *backend, struct array array, struct range items, double *values);

    /* Between like arrays of the backend or its predecessor: some items or, for NULL, all. From NULL it gives zeros. */
    void (*copy)(struct backend *backend, struct array to, const struct array *from, const struct item_pairs *pairs);

    /* values[slot][variable][face node]: what left through these faces in the latest stage, viscous terms included */
    ashlar_status (*read_boundary_fluxes)(struct backend *backend, struct range slots, double *values);

    /* The inner group's passes go between these. Only the second is sure to have sent the messages. */
    void (*start_exchange)(struct backend *backend, struct halo *halo, enum exchange exchange);
    void (*finish_exchange)(struct backend *backend, struct halo *halo, enum exchange exchange);

    void (*run_pass)(struct backend *backend, enum pass pass, enum group group, const struct stage *stage);
    void (*run_kernel)(struct backend *backend, enum cold_kernel kernel, const struct stage *now,
                       const struct kernel_task *task);
    void (*evaluate)(struct backend *backend, const struct formula *formula, const struct formula_task *task);

    /* These wait for all earlier work, and set the maxima that they give back to 0. The first adds the bounds that
     * every step needs. */
    ashlar_status (*report_step)(struct backend *backend, const struct stage *now, struct step_report *report);
    ashlar_status (*read_norms)(struct backend *backend, double norms[NORMS]);

    /* With self-gravity. The runtime has the backend's memory, and is returned even if opening it fails half-way. */
    ashlar_status (*open_poisson_runtime)(struct backend *backend, struct poisson_runtime **runtime);

    /* Fills the remapped fields of the families that have split or merged by earlier->plan. */
    ashlar_status (*transfer)(struct backend *backend, struct backend *earlier, const struct tracer_range *ranges);

    /* Notes when the work so far ends. seconds_between waits for the later stamp. */
    void (*stamp)(struct backend *backend, int index);
    double (*seconds_between)(struct backend *backend, int earlier, int later);
};

static inline struct array *array_of(struct backend *backend, int field)
{
    return field >= FIRST_ADDED_FIELD ? &backend->added[field - FIRST_ADDED_FIELD]
                                      : (struct array *)((char *)backend->view + field * sizeof(struct array));
}

static inline size_t item_bytes(struct array array)
{
    return (size_t)array.width * array.points * (array.storage == STORED_DOUBLE ? sizeof(double) : sizeof(float));
}

static inline void swap_arrays(struct array *a, struct array *b)
{
    const struct array first = *a;
    *a = *b;
    *b = first;
}

/* These take and give the case's units. They serve for every field, and the last for NULL too. */
ashlar_status backend_read(struct backend *backend, int field, struct range items, double *values);
ashlar_status backend_write(struct backend *backend, int field, struct range items, const double *values);
void backend_destroy(struct backend *backend);

/* Destroys it once its successor has all its fields, and leaves their memory for the next change of the mesh. */
void backend_retire(struct backend *backend, struct backend *successor);

/* From NULL it gives zeros. */
void backend_copy(struct backend *backend, struct array to, const struct array *from);

/* Read and write the items of a list that `place` has given, through the scratch array and in the backend's units. */
ashlar_status backend_gather(struct backend *backend, struct array array, const int32_t *placed, int32_t count,
                             double *values);
ashlar_status backend_scatter(struct backend *backend, struct array array, const int32_t *placed, int32_t count,
                              const double *values);

/* Whether a backend's successor needs this field of it. */
static inline bool is_passed_on(const struct field *field, int number)
{
    return field->remapped || field->fill || number == FIELD_NUMBER(normals) || number >= FIRST_ADDED_FIELD;
}

/* Before a paired step. */
void backend_set_classes(struct backend *backend, struct paired_classes classes, const struct stage *now);

/* Goes back to the state before the last step, and forgets its failures. */
void backend_undo_step(struct backend *backend, bool convex);

/* The config and the mesh outlive the backend. A backend that failed half-way is still returned, to be destroyed.
 * `earlier` is NULL, or the backend of the mesh before it adapted, which has its `plan`. That one may be left with
 * nothing but the fields that it passes on. */
typedef ashlar_status backend_constructor(const struct config *config, const struct mesh *mesh, struct backend *earlier,
                                          struct backend **result);

/* Calls the constructor with the config in the backend's units. */
ashlar_status backend_create(backend_constructor *create, const struct config *config, const struct mesh *mesh,
                             struct backend *earlier, struct backend **result);

struct backend_instance {
    const char *equations;
    int dimension;
    const char *precision;
    backend_constructor *create;
};

/* For the lists of equations_list.h. INSTANCE(name) gives a constructor's full name. */
#define BACKEND_INSTANCE(name, dimension, precision) \
    {#name, dimension, #precision, INSTANCE(name##_##dimension##d_##precision)},
#define BACKEND_CONSTRUCTOR(name, dimension, precision) backend_constructor INSTANCE(name##_##dimension##d_##precision);

struct device_info {
    char name[256];
    int architecture; /* 90 for sm_90 */
    char uuid[16];    /* the same for every process that has this device, whatever its number there */
    double free_bytes, total_bytes;
};

struct backend_kind {
    const char *name;
    const struct backend_instance *instances; /* ends with an empty row */

    /* GPUs only. count_devices fails, and says why, if there is none. select_device makes one current, unless the
     * kernels cannot run on it. describe_device leaves out the free memory. */
    bool (*has_driver)(void);
    ashlar_status (*count_devices)(int *count);
    ashlar_status (*select_device)(int number, struct device_info *info);
    ashlar_status (*describe_device)(int number, struct device_info *info);
};

/* A program links one of three GPU backends: the real one, the emulated one, or one that explains its absence. */
extern const struct backend_kind cpu_backend, gpu_backend;
