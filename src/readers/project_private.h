/* What the readers alone need of a project. All of it is lent. */
#pragma once

#include "readers/dbt.h"
#include "readers/gx_config.h"
#include "readers/project.h"

const GxConfig *project_config(const Project *project);
/* NULL if it has no dbt project. */
const Dbt *project_dbt(const Project *project);
/* An object: the variables that placeholders may read. */
json_t *project_environment(const Project *project);
const json_t *project_definition(const Project *project, const char *name, GError **error);
/* For a GX checkpoint, whose data source `default` stands in for if nothing defines it. */
Source *project_source_of_gx(const Project *project, const char *name, GError **error);

/* Finds what would stop the jobs of each checkpoint. A suite may yet be stored, so this refuses only if `strict`. */
void project_review(const Project *project, bool strict, GPtrArray *problems);
/* project_load(), without the review. */
Project *project_read(const ProjectOptions *options, GError **error);

/* A parameter from text that has no type, as in a form or the environment: a number if it is spelled as one. */
json_t *parameter_from_text(const char *text);
