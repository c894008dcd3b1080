#include "backend/backend.h"
#include "equations_list.h"

#define INSTANCE(name) cpu_create_##name
INSTANCES_LIST(BACKEND_CONSTRUCTOR)

static const struct backend_instance instances[] = {INSTANCES_LIST(BACKEND_INSTANCE){0}};

const struct backend_kind cpu_backend = {.name = "cpu", .instances = instances};
