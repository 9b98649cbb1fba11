#include "base/error.h"
#include "cli/command.h"
#include "cli/listing.h"
#include "cli/local.h"

static int lint(const Invocation *invocation, GError **error)
{
    if (!*invocation->arguments) {
        fail(error, ERROR_INPUT, "name the files or the project folder to read; see assay lint --help");
        return EXIT_ERROR;
    }
    g_autoptr(Settings) settings = local_settings(invocation->config, SAMPLES_MASKED, error);
    if (!settings)
        return EXIT_ERROR;
    g_autoptr(GPtrArray) problems = problems_new();
    for (char *const *path = invocation->arguments; *path; path++)
        project_lint(*path, settings, problems);

    Terminal terminal = terminal_of(stdout);
    listing_problems(&terminal, problems);
    guint refusals = problems_count_refusals(problems);
    if (refusals)
        printf("%u problem%s.\n", refusals, refusals == 1 ? "" : "s");
    else
        puts("No problems.");
    return refusals ? EXIT_FAIL : EXIT_PASS;
}

const Command lint_command = {
    .name = "lint",
    .arguments = "FILE...",
    .summary = "Find the problems of suites, checkpoints, dbt files or a project folder",
    .details = "It needs no database. Exit status: 0 if everything would load, 1 if not.",
    .run = lint,
};
