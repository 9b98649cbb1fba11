/* The readers of each format. Each is a sink that fills the table, and borrows all that it is given. */
#pragma once

#include "rows/landing_sink.h"
#include "rows/landing_table.h"

typedef struct {
    const DataFile *file;
    LandingTable *table;
    json_t *facts; /* gets what was found out: "format", "encoding", "separator", "header_line", "empty_rows" */
    Stop *stop;
} Landing;

/* Takes the bytes as they are stored, and works out which reader they need. */
Sink *landing_sink(Landing *landing);

/* These two take UTF-8. */
Sink *landing_csv(const Landing *landing, bool is_tsv);
Sink *landing_json(const Landing *landing);

Sink *landing_parquet(const Landing *landing, GError **error);
