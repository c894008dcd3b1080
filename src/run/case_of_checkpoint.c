#include "base/file_bytes.h"
#include "base/hash.h"
#include "base/ranks.h"
#include "io/checkpoint.h"

static ashlar_status take_case(const struct checkpoint *checkpoint, ashlar_case **result)
{
    TRY(ashlar_case_from_text(checkpoint->path.text, checkpoint->case_text, result));
    TRY(ashlar_case_option(*result, "precision", text_at(checkpoint->header, "precision")));
    return ashlar_case_option(*result, "restart", checkpoint->path.text);
}

static ashlar_status read_case(MPI_Comm comm, const char *path, ashlar_case **result)
{
    FREED_BY(checkpoint_release) struct checkpoint checkpoint = {0};
    json_auto_t *warnings = json_array();
    TRY(agree(comm, check_pointer("ashlar_case_from_checkpoint", "path", path)));
    TRY(agree_on(comm, path, "checkpoint", hash_text(0, path)));
    TRY(checkpoint_find(comm, &(struct run_options){.restart = path}, warnings, &checkpoint));
    if (json_array_size(warnings) > 0)
        return BAD_INPUT(path, "its newest checkpoint cannot be read, so name a file: %s",
                         json_string_value(json_array_get(warnings, 0)));
    return agree(comm, take_case(&checkpoint, result));
}

ashlar_status ashlar_case_from_checkpoint(MPI_Comm comm, const char *path, ashlar_case **result)
{
    MPI_Comm own = MPI_COMM_NULL;
    NEED(result);
    *result = NULL;
    TRY(copy_communicator(comm, &own));
    const ashlar_status status = read_case(own, path, result);
    MPI_Comm_free(&own);
    if (status != ASHLAR_OK) {
        ashlar_case_destroy(*result);
        *result = NULL;
    }
    return status;
}
