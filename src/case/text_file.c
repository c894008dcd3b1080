#include "case/text_file.h"

#include "base/file_bytes.h"
#include "base/numbers.h"

#include <iconv.h>
#include <string.h>

ashlar_status text_file_read(struct pool *pool, MPI_Comm comm, const char *path, char **text)
{
    struct file_bytes file;
    TRY(file_bytes_read(pool, comm, NULL, "case file", path, MAX_CASE_BYTES, &file));
    return agree(comm, text_decode(pool, path, file.data, file.size, text));
}

static ashlar_status convert_utf16(const char *path, const char *bytes, size_t size, char *text, size_t *length)
{
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return BAD_INPUT(path, "this system cannot read UTF-16; save the file as UTF-8");
    char *from = (char *)bytes;
    char *to = text;
    size_t room = 2 * size;
    const size_t result = iconv(converter, &from, &size, &to, &room);
    iconv_close(converter);
    *length = (size_t)(to - text);
    return result == (size_t)-1 ? BAD_INPUT(path, "the file is not valid UTF-16; save it as UTF-8") : ASHLAR_OK;
}

static void simplify(char *text)
{
    static const char *const replacements[][2] = {
        {"\r\n", "\n"},
        {"\r", "\n"},
        {"\ufeff", ""},
        {"\u200b", ""},
        {"\x1a", ""},
        {"\u00a0", " "},
        {"\u202f", " "},
        {"\u2009", " "},
        {"\u2212", "-"},
        {"\u2013", "-"},
        {"\u201c", "\""},
        {"\u201d", "\""},
        {"\u2018", "'"},
        {"\u2019", "'"},
        {"\u2002", " "},
        {"\u2003", " "},
        {"\u2007", " "},
        {"\u3000", " "},
        {"\u2011", "-"},
        /* Windows-1252 */
        {"\xa0", " "},
        {"\x96", "-"},
        {"\x93", "\""},
        {"\x94", "\""},
    };
    char *to = text;
    for (const char *from = text; *from;) {
        int i = 0;
        while (i < COUNT_OF(replacements) && strncmp(from, replacements[i][0], strlen(replacements[i][0])) != 0)
            i++;
        if (i == COUNT_OF(replacements)) {
            const bool starts_sequence = (*from & 0xc0) == 0xc0;
            do
                *to++ = *from++;
            while (starts_sequence && (*from & 0xc0) == 0x80);
            continue;
        }
        from += strlen(replacements[i][0]);
        if (replacements[i][1][0])
            *to++ = replacements[i][1][0];
    }
    *to = '\0';
}

ashlar_status text_decode(struct pool *pool, const char *path, const char *bytes, size_t size, char **text)
{
    if (size > MAX_CASE_BYTES)
        return BAD_INPUT(path, "this is too large for a case file; the limit is 1 MiB");
    TRY(ALLOCATE(pool, *text, 2 * size + 1));
    size_t length = size;
    if (size >= 2 && (memcmp(bytes, "\xff\xfe", 2) == 0 || memcmp(bytes, "\xfe\xff", 2) == 0))
        TRY(convert_utf16(path, bytes, size, *text, &length));
    else
        memcpy(*text, bytes, size);
    if (strlen(*text) != length)
        return BAD_INPUT(path, "this is not a text file (it holds a zero byte); save the case as UTF-8, or as UTF-16 "
                               "with a byte-order mark");
    simplify(*text);
    return ASHLAR_OK;
}
