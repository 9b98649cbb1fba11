#include "service/alerts.h"

#include "base/each.h"
#include "base/log.h"
#include "base/words.h"
#include "checks/results.h"
#include "readers/alert_rules.h"
#include "service/alert_message.h"
#include "service/courier.h"

#include <string.h>

struct Alerts {
    Settings *settings;
    char *public_url;
    GPtrArray *couriers;
};

static char *public_url_of(const HttpSettings *http)
{
    if (http->public_url)
        return g_strndup(http->public_url, strlen(http->public_url) - g_str_has_suffix(http->public_url, "/"));
    bool everywhere = words_index(http->listen.host, (const char *[]){ "0.0.0.0", "::", NULL }) >= 0;
    return g_uri_join(0, http->tls_certificate ? "https" : "http", NULL,
                      everywhere ? g_get_host_name() : http->listen.host, http->listen.port, "", NULL, NULL);
}

Alerts *alerts_start(Store *store, const Settings *settings, GError **error)
{
    Alerts *alerts = g_new(Alerts, 1);
    *alerts = (Alerts){ .settings = settings_ref((Settings *) settings),
                        .public_url = public_url_of(&settings->http),
                        .couriers = g_ptr_array_new() };
    EACH (const AlertTarget, target, settings->alert_targets) {
        Courier *courier = courier_start(store, target, alerts->public_url);
        if (!courier) {
            alerts_free(alerts);
            return fail_null(error, ERROR_UNAVAILABLE, "cannot start a thread");
        }
        g_ptr_array_add(alerts->couriers, courier);
    }
    return alerts;
}

void alerts_stop(Alerts *alerts, gint64 deadline)
{
    EACH (Courier, courier, alerts->couriers)
        courier_close(courier);
    EACH (Courier, courier, alerts->couriers)
        courier_end(courier, deadline);
    g_ptr_array_set_size(alerts->couriers, 0);
}

void alerts_free(Alerts *alerts)
{
    alerts_stop(alerts, 0);
    g_ptr_array_unref(alerts->couriers);
    settings_unref(alerts->settings);
    g_free(alerts->public_url);
    g_free(alerts);
}

void alerts_wake(Alerts *alerts)
{
    EACH (Courier, courier, alerts->couriers)
        courier_wake(courier);
}

/* Only the store knows of a change, so that counts as yes here. */
static bool is_occasion(When when, const json_t *results)
{
    bool passed = results_status(results) == STATUS_PASS;
    const bool occasions[] = { [WHEN_FAILURE] = !passed,
                               [WHEN_WARNING] = !passed || results_warnings(results) > 0,
                               [WHEN_CHANGE] = true,
                               [WHEN_SUCCESS] = passed,
                               [WHEN_ALWAYS] = true };
    return (size_t) when >= G_N_ELEMENTS(occasions) || occasions[when];
}

static void tell_of_loss(const Claim *claim, const json_t *results, const GError *loss)
{
    json_t *first = json_array_get(json_object_get(results, "validations"), 0);
    json_t *caveats = json_object_get(json_object_get(first, "meta"), "caveats");
    g_autofree char *caveat = g_strdup_printf("%c%s.", g_ascii_toupper(*loss->message), loss->message + 1);
    for (size_t i = 0; i < json_array_size(caveats); i++)
        if (g_strcmp0(doc_text(json_array_get(caveats, i)), caveat) == 0)
            return;
    json_array_append_new(caveats, doc_new_text(caveat));
    log_warning("alert.no_target", "job", claim_text(claim, CLAIM_ID), "error", loss->message);
}

json_t *alerts_called_for(const Alerts *alerts, const Claim *claim, json_t *results)
{
    const char *frozen = claim_text(claim, CLAIM_GATE);
    /* Most jobs have no rules, and are spared the parsing. */
    g_autoptr(json_t) gate =
        strstr(frozen, "\"alerts\"") ? doc_parse(frozen, strlen(frozen), DOC_JSON, NULL, NULL) : NULL;
    g_autoptr(json_t) called = json_array();
    size_t index = 0;
    json_t *rule = NULL;
    json_array_foreach (json_object_get(gate, "alerts"), index, rule) {
        g_autoptr(json_t) own = results_of_checkpoint(results, doc_get_text(rule, "checkpoint"));
        g_autoptr(GError) loss = NULL;
        const char *target = alert_rule_target(rule, alerts->settings->alert_targets, &loss);
        When when = (When) words_index(doc_get_text(rule, "when"), when_names);
        if (!target)
            tell_of_loss(claim, own, loss);
        else if (is_occasion(when, own))
            json_array_append_new(called,
                                  json_pack("{sOsosssb}", "checkpoint", json_object_get(rule, "checkpoint"), "target",
                                            doc_new_text(target), "status", status_names[results_status(own)],
                                            "only_if_changed", when == WHEN_CHANGE));
    }
    return json_array_size(called) ? g_steal_pointer(&called) : NULL;
}
