#include "checks/series.h"

#include "base/words.h"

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

static void add_point(GArray *points, const json_t *run, const json_t *status, const json_t *figure)
{
    int named = words_index(doc_text(status), status_names);
    Point point = { .job = doc_get_text(run, "job"),
                    .at = doc_get_text(run, "at"),
                    .status = named < 0 ? STATUS_ERROR : (Status) named,
                    .figure = doc_double(figure) };
    g_array_append_val(points, point);
}

GArray *series_points(const json_t *recent, const json_t *validation, const json_t *result)
{
    const json_t *meta = json_object_get(result, "meta");
    const json_t *past = json_object_get(recent, doc_get_text(json_object_get(validation, "meta"), "series"));
    GArray *points = g_array_new(FALSE, FALSE, sizeof(Point));
    size_t index = 0;
    json_t *run = NULL;
    json_array_foreach (json_object_get(past, "runs"), index, run) {
        const json_t *kept = json_object_get(json_object_get(run, "figures"), doc_get_text(meta, "id"));
        if (kept)
            add_point(points, run, json_array_get(kept, 0), json_array_get(kept, 1));
    }
    add_point(points, NULL, json_object_get(meta, "status"), series_figure(result, NULL));
    return points;
}
