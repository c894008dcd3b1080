/* "Did you mean" mends a slip of the fingers, and never offers another thing. */
#include "base/words.h"

#include <criterion/criterion.h>

#define KNOWN                                                                                                   \
    WORDS("log", "sin", "asin", "sinh", "vz", "rho", "rho1", "xmin", "hll", "hllc", "vorticity_z", "speed_max", \
          "max_level", "ssprk43", "gamma", "viscosity", "slip_wall", "no_slip_wall", "entropy_rate")

Test(hints, a_slip_gets_its_word)
{
    static const char *const rows[][2] = {{"gama", "gamma"},
                                          {"rh0", "rho"},
                                          {"viscocity", "viscosity"},
                                          {"max-level", "max_level"},
                                          {"noslip_wall", "no_slip_wall"},
                                          {"Vortciity_z", "vorticity_z"}};
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        const struct phrase hint = words_suggest(KNOWN, rows[i][0]);
        cr_expect(strncmp(hint.text + strlen("did you mean '"), rows[i][1], strlen(rows[i][1])) == 0, "%s: %s",
                  rows[i][0], hint.text);
    }
}

Test(hints, another_meaning_gets_only_the_list)
{
    for (const char *const *word = WORDS("log10", "az", "asinh", "sign", "rho3", "rhou", "zmin", "hlld", "vorticity_x",
                                         "speed_min", "min_level", "ssprk34", "entropy");
         *word; word++)
        cr_expect(strncmp(words_suggest(KNOWN, *word).text, "choose from", 11) == 0, "%s", *word);
}
