/* The files of one sort in a project, by name. A new sort of file is one more row of shelf_sorts. */
#pragma once

#include "readers/gx_config.h"

typedef enum { SHELF_CHECKPOINTS, SHELF_DEFINITIONS, SHELF_SUITES, SHELF_COUNT } ShelfId;

typedef struct {
    const char *noun;
    const char *folders[3]; /* where they usually are */
    const char *store_key;  /* the key of great_expectations.yml that names their store, and its usual value */
    const char *store_name;
    bool (*recognizes)(const json_t *document);
    void *(*read)(Origin origin, const char *name, GPtrArray *problems);
    GDestroyNotify release;
} ShelfSort;

extern const ShelfSort shelf_sorts[SHELF_COUNT];

typedef struct {
    char *file;
    void *item;   /* NULL if it is broken */
    char *broken; /* why */
    bool alias;   /* the name is only the one inside the file, which differs from its path's; the item is lent */
    const ShelfSort *sort;
} Shelved;

/* Name to Shelved. `root` may be NULL. */
GHashTable *shelf_read(const ShelfSort *sort, const char *root, const GxConfig *config, GPtrArray *problems);

/* The folder that holds the project: this one, or the gx/ or great_expectations/ in it. */
char *shelves_find_root(const char *folder);
/* Whether it has a great_expectations.yml, or any of the usual folders. */
bool shelves_are_in(const char *root);
/* NULL if it has none. */
char *shelves_find_config(const char *root);
