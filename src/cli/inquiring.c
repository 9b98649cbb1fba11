#include "cli/inquiring.h"

#include "cli/run_request.h"

bool inquiring_start(Inquiring *inquiring, const char *config, const char *project, const char *datasource,
                     GError **error)
{
    g_auto(GStrv) environment = g_get_environ();
    Settings *settings = inquiring->settings =
        settings_read((SettingsOrigin){ .file = config, .environment = environment, .without_daemon = true }, error);
    RunWish wish = { .checkpoints = (char *[]){ NULL }, .project = (char *) project };
    inquiring->project = settings ? run_request_project(&wish, settings, error) : NULL;
    Inquirer *inquirer = &inquiring->inquirer;
    inquirer->source =
        inquiring->project ? project_source(inquiring->project, datasource ? datasource : "default", error) : NULL;
    if (!inquirer->source)
        return false;
    inquirer->engine = engine_new((EngineLimits){ .memory_budget = settings->jobs.memory_budget,
                                                  .lock_patience = settings->jobs.lock_patience_seconds });
    inquirer->stop = stop_new(settings->jobs.timeout_seconds);
    return true;
}

void inquiring_clear(Inquiring *inquiring)
{
    g_clear_pointer(&inquiring->inquirer.engine, engine_free);
    g_clear_pointer(&inquiring->inquirer.stop, stop_free);
    g_clear_pointer(&inquiring->project, project_unref);
    g_clear_pointer(&inquiring->settings, settings_unref);
}
