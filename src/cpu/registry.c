#include "backend/backend.h"
#include "equations_list.h"

#define INSTANCE(name) cpu_create_##name
EQUATIONS_LIST(BACKEND_CONSTRUCTORS)

static const struct backend_instance instances[] = {EQUATIONS_LIST(BACKEND_INSTANCES){0}};

const struct backend_kind cpu_backend = {.name = "cpu", .instances = instances};
