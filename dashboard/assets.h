/* assets.h - the files of the web page. They are built in, so no address ever names a path on disk.
 */
#pragma once

struct asset {
    const char *path; /* as in an address */
    const char *type;
    const char *text;
};

const struct asset *assets_find(const char *path); /* NULL if there is none */
