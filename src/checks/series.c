#include "checks/series.h"

#include <math.h>
#include <string.h>

json_t *series_figure(const json_t *result, const char **field)
{
    static const char *const places[][2] = {
        { "result", "observed_value" },
        { "result", "unexpected_percent" },
        { "meta", "failures" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        json_t *figure = json_object_get(json_object_get(result, places[i][0]), places[i][1]);
        if (!doc_is_number(figure))
            continue;
        if (field)
            *field = places[i][1];
        return figure;
    }
    return NULL;
}

json_t *series_figures(const json_t *validation)
{
    json_t *figures = json_object();
    size_t index = 0;
    json_t *result = NULL;
    json_array_foreach (json_object_get(validation, "results"), index, result) {
        const json_t *meta = json_object_get(result, "meta");
        json_object_set_new(figures, doc_get_text(meta, "id"),
                            json_pack("[OO?]", json_object_get(meta, "status"), series_figure(result, NULL)));
    }
    return figures;
}

static Status status_at(const char *text)
{
    for (Status status = STATUS_PASS; text && status <= STATUS_FAIL; status++)
        if (g_str_has_prefix(text, status_names[status]))
            return status;
    return STATUS_ERROR;
}

/* The figures stay the compact text that was stored: parsing 20 runs of every check was a fifth of a small job. */
static void add_earlier_point(GArray *points, const json_t *run, const char *opening)
{
    const char *entry = strstr(doc_get_text(run, "figures"), opening);
    const char *comma = entry ? strchr(entry, ',') : NULL;
    if (!comma)
        return;
    char *end = NULL;
    double figure = g_ascii_strtod(comma + 1, &end);
    Point point = { .job = doc_get_text(run, "job"),
                    .at = doc_get_text(run, "at"),
                    .status = status_at(entry + strlen(opening)),
                    .figure = *end == ']' ? figure : NAN };
    g_array_append_val(points, point);
}

GArray *series_points(const json_t *recent, const json_t *validation, const json_t *result)
{
    const json_t *meta = json_object_get(result, "meta");
    const json_t *past = json_object_get(recent, doc_get_text(json_object_get(validation, "meta"), "series"));
    g_autofree char *opening = g_strconcat("\"", doc_get_text(meta, "id"), "\":[\"", NULL);
    GArray *points = g_array_new(FALSE, FALSE, sizeof(Point));
    size_t index = 0;
    json_t *run = NULL;
    json_array_foreach (json_object_get(past, "runs"), index, run)
        add_earlier_point(points, run, opening);
    Point own = { .status = status_at(doc_get_text(meta, "status")),
                  .figure = doc_double(series_figure(result, NULL)) };
    g_array_append_val(points, own);
    return points;
}
