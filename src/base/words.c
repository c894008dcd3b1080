#include "base/words.h"

#include "base/numbers.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { LONGEST_COMPARED = 40 };

int words_count(const char *const *words)
{
    int count = 0;
    while (words[count])
        count++;
    return count;
}

int words_find(const char *const *words, const char *word)
{
    for (int i = 0; words[i]; i++)
        if (strcasecmp(words[i], word) == 0)
            return i;
    return -1;
}

struct phrase words_join(const char *const *words)
{
    struct phrase list = {""};
    for (int i = 0; words[i]; i++) {
        const size_t used = strlen(list.text);
        snprintf(list.text + used, sizeof list.text - used, "%s%s", i ? ", " : "", words[i]);
    }
    return list;
}

static bool same_letter(char a, char b) { return tolower((unsigned char)a) == tolower((unsigned char)b); }

/* Insertions, deletions, substitutions and swaps of neighbours that turn one word into the other. */
static int edit_distance(const char *a, const char *b)
{
    const int rows = (int)strnlen(a, LONGEST_COMPARED);
    const int columns = (int)strnlen(b, LONGEST_COMPARED);
    int edits[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1] = {{0}};
    for (int i = 0; i <= rows; i++)
        for (int j = 0; j <= columns; j++) {
            int best = i + j;
            if (i > 0 && j > 0)
                best = smaller(edits[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]),
                               1 + smaller(edits[i - 1][j], edits[i][j - 1]));
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) && same_letter(a[i - 2], b[j - 1]))
                best = smaller(best, edits[i - 2][j - 2] + 1);
            edits[i][j] = best;
        }
    return edits[rows][columns];
}

struct phrase words_suggest(const char *const *words, const char *word)
{
    const char *nearest = NULL;
    int least = 1 + (int)(strnlen(word, LONGEST_COMPARED) + 1) / 2;
    for (int i = 0; words[i]; i++) {
        const int distance = edit_distance(words[i], word);
        if (distance < least) {
            least = distance;
            nearest = words[i];
        }
    }
    const char *letter = word;
    while (*letter && !(*letter & 0x80))
        letter++;
    const char *caution = *letter ? "it holds a character that is not ASCII; " : "";
    struct phrase hint;
    if (nearest)
        snprintf(hint.text, sizeof hint.text, "%sdid you mean '%.60s'? Choose from: %.400s", caution, nearest,
                 words_join(words).text);
    else
        snprintf(hint.text, sizeof hint.text, "%schoose from: %.400s", caution, words_join(words).text);
    return hint;
}

ashlar_status words_choose(const char *origin, const char *kind, const char *const *words, const char *word, int *index)
{
    *index = words_find(words, word);
    if (*index < 0)
        return BAD_INPUT(origin, "unknown %s '%.80s'; %s", kind, word, words_suggest(words, word).text);
    return ASHLAR_OK;
}

ashlar_status words_switch(const char *origin, const char *kind, const char *word, bool *on)
{
    int index = 0;
    TRY(words_choose(origin, kind, WORDS("yes", "no", "true", "false", "on", "off"), word, &index));
    *on = index % 2 == 0;
    return ASHLAR_OK;
}

ashlar_status words_check_unambiguous(const char *origin, const char *kinds, const char *const *words, const char *word)
{
    const int first = words_find(words, word);
    const int further = first < 0 ? -1 : words_find(&words[first + 1], word);
    if (further >= 0)
        return BAD_INPUT(origin,
                         "the %s '%.80s' and '%.80s' differ only in letter case, which a case ignores; rename one",
                         kinds, words[first], words[first + 1 + further]);
    return ASHLAR_OK;
}

ashlar_status words_number(const char *name, const char *text, bool whole, double least, double most, double *number)
{
    char *end = NULL;
    *number = whole ? (double)strtol(text, &end, 10) : strtod(text, &end);
    if (end == text || *end || !(*number >= least && *number <= most))
        return BAD_INPUT(NULL, "%s is '%.40s'; it must be a %snumber from %.10g to %.10g", name, text,
                         whole ? "whole " : "", least, most);
    return ASHLAR_OK;
}

ashlar_status words_integer(const char *name, const char *text, int least, int most, int *integer)
{
    double number = 0;
    TRY(words_number(name, text, true, least, most, &number));
    *integer = (int)number;
    return ASHLAR_OK;
}
