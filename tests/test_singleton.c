/* Only a process without a launcher goes without Open MPI's network libraries. */
#include "base/singleton.h"

#include "base/words.h"

#include <criterion/criterion.h>

static const char *pml_with(const char *variable, const char *value)
{
    clearenv();
    setenv(variable, value, 1);
    skip_networks_if_singleton();
    return getenv("OMPI_MCA_pml");
}

Test(singleton, a_launcher_and_a_choice_of_the_user_are_respected)
{
    cr_expect_str_eq(pml_with("SLURM_JOB_ID", "7"), "ob1");
    cr_expect_str_eq(pml_with("OMPI_MCA_pml", "ucx"), "ucx");
    for (const char *const *name = WORDS("OMPI_COMM_WORLD_SIZE", "PMIX_RANK", "PMI_RANK", "SLURM_STEP_ID"); *name;
         name++)
        cr_expect_null(pml_with(*name, "0"), "%s", *name);
}
