/* The examples and their meshes. The build puts them into the command, so that it needs no folder of its own. */
#pragma once

struct shipped_file {
    const char *name; /* without the extension */
    const char *text;
};

/* Both end with a row whose name is NULL. */
extern const struct shipped_file shipped_examples[], shipped_meshes[];
