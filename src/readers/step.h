/* A step is a validation as it is written, in a job or in a checkpoint of any form: nothing is looked up yet. */
#pragma once

#include "readers/project.h"
#include "readers/spot.h"

/* Shared by reference, and never changed once shared. */
typedef struct {
    json_t *fields;        /* an object, as in a job's `validations` */
    Suite *suite;          /* if the fields hold a whole suite, and not a name */
    json_t *batch_request; /* GX's way to name the rows, which stands in for the fields'; may be NULL */
} Step;

/* An empty array that owns its Steps. */
GPtrArray *steps_new(void);
/* Adds a step with no fields for the caller to fill. */
Step *steps_add(GPtrArray *steps);

/* Adds the validation at the spot, or each in a list of them. */
bool step_read(const Spot *validation, GPtrArray *steps);
bool steps_read(const Spot *list, GPtrArray *steps);
/* Tests only the fields that name rows: table, query, file and where. */
bool step_test_rows(const Spot *object);

/* Text that is equal for steps that name the same table, query or asset; NULL if neither it nor its suite names
 * one, and the suite needs one. */
char *step_asset(const Step *step, const Project *project);

/* A request's table goes to the steps that have no asset. If all have one, it replaces theirs, which must be one. */
bool steps_find_open(const GPtrArray *steps, const Project *project, bool *some_open, GError **error);

/* What a job brings to a step. */
typedef struct {
    const Project *project;
    const char *checkpoint;        /* may be NULL */
    json_t *checkpoint_parameters; /* may be NULL */
    json_t *parameters;
    const char *datasource; /* each of these may be NULL. A table or a query replaces the step's own */
    const char *table;
    const char *query;
    const char *file; /* likewise */
    const json_t *file_options;
    const char *where; /* narrows the step's rows further */
} Binding;

/* Looks up the step's names, fills its placeholders, and adds it to the gate, which is unfit to run if this fails.
 * The message then starts with the field at fault, where there is one. */
bool step_bind(const Step *step, const Binding *binding, Gate *gate, GError **error);
