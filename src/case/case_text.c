#include "case/case_text.h"

#include "base/numbers.h"
#include "base/text.h"

#include <string.h>

void case_text_simplify(char *text)
{
    static const char *const replacements[][2] = {
        {"\r\n", "\n"},   {"\r", "\n"},     {"\ufeff", ""},  {"\u200b", ""},  {"\x1a", ""},
        {"\u00a0", " "},  {"\u202f", " "},  {"\u2009", " "}, {"\u2212", "-"}, {"\u2013", "-"},
        {"\u201c", "\""}, {"\u201d", "\""}, {"\u2018", "'"}, {"\u2019", "'"}, {"\u2002", " "},
        {"\u2003", " "},  {"\u2007", " "},  {"\u3000", " "}, {"\u2011", "-"},
    };
    char *to = text;
    for (const char *from = text; *from;) {
        int i = 0;
        while (i < COUNT_OF(replacements) && strncmp(from, replacements[i][0], strlen(replacements[i][0])) != 0)
            i++;
        if (i == COUNT_OF(replacements)) {
            *to++ = *from++;
            continue;
        }
        from += strlen(replacements[i][0]);
        if (replacements[i][1][0])
            *to++ = replacements[i][1][0];
    }
    *to = '\0';
}

ashlar_status case_text_decode(struct pool *pool, const char *path, const char *bytes, size_t size, char **text)
{
    if (size > MAX_CASE_BYTES)
        return BAD_INPUT(path, "this is too large for a case file; the limit is 1 MiB");
    TRY(text_decode(pool, bytes, size, text));
    case_text_simplify(*text);
    return ASHLAR_OK;
}
