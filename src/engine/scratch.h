/* Landing files, each loaded into a temporary table on its snapshot's first connection.
 *
 * That connection is pinned: it is in some transaction from before the load until the tables are dropped. So a pooler
 * cannot give its session to another client, and ends the session if we die. A job that starts over keeps the tables,
 * unless it lost the connection. */
#pragma once

#include "checks/data_file.h"
#include "checks/spelling.h"
#include "engine/engine.h"
#include "engine/snapshot.h"

/* Checking a file takes little more memory than loading it. */
enum { SCRATCH_MEMORY_BUDGET = 56 << 20 };

typedef struct {
    char *name;
    char *stored_name; /* another, where PostgreSQL would refuse or cut the name */
    Spelling spelling;
} FileColumn;

struct Scratch {
    const DataFile *file;
    char *table;     /* as SQL. Its first column is DATA_FILE_LINE */
    GArray *columns; /* FileColumn */
    json_t *facts;   /* V.meta.file; NULL unless all the bytes were read */
    GError *error;   /* why the table is not there */
};

/* Borrows the file. The number sets its table apart from the session's others. */
Scratch *scratch_new(const DataFile *file, guint number);
void scratch_free(Scratch *scratch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scratch, scratch_free)

/* Between connecting and beginning. Does nothing if the file is there already. */
void scratch_load(Snapshot *snapshot, const DataFile *file, FileLoader *load);
/* NULL only if the snapshot is spoiled. Lasts until the snapshot connects anew. */
const Scratch *scratch_find(const Snapshot *snapshot, const DataFile *file);

/* Turns the shape of the table into that of the file. */
void scratch_reshape(const Scratch *scratch, Shape *shape);

/* Adds the file's facts to V.meta, and a caveat for whatever in it went unchecked. */
void scratch_describe(const Scratch *scratch, json_t *meta, json_t *caveats);
