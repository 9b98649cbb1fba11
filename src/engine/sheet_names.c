#include "engine/sheet_names.h"

#include "base/each.h"
#include "pg/sql.h"

#include <string.h>

/* Leaves out the values that checks allow, which a row of data would match. */
static void gather_texts(json_t *document, GString *texts)
{
    g_autofree char *text = json_is_array(document) || json_is_object(document) ? NULL : doc_display(document);
    g_string_append_printf(texts, "%s ", text ? text : "");
    for (size_t i = 0; i < json_array_size(document); i++)
        gather_texts(json_array_get(document, i), texts);
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (document, key, value) {
        g_string_append_printf(texts, "%s ", key);
        if (!strstr(key, "value"))
            gather_texts(value, texts);
    }
}

static char *folded_arguments(const Sheet *sheet)
{
    g_autoptr(GString) texts = g_string_new(" ");
    for (guint i = 0; i < sheet->entries->len; i++)
        gather_texts(g_array_index(sheet->entries, Entry, i).check->kwargs, texts);
    return g_utf8_casefold(texts->str, -1);
}

static bool spells_a_name(const Sheet *sheet, const Shape *shape)
{
    g_autofree char *arguments = folded_arguments(sheet);
    EACH (const Column, column, shape->columns) {
        const char *name = column->folded_name;
        for (const char *at = arguments; *name && (at = strstr(at + 1, name));)
            if (!sql_is_word_character(at[-1]) && !sql_is_word_character(at[strlen(name)]))
                return true;
    }
    return false;
}

static bool has_sure_names(const Scratch *scratch)
{
    return data_file_has(scratch->file, "columns") || g_strcmp0(doc_get_text(scratch->facts, "format"), "parquet") == 0;
}

static void masked_column_free(void *pointer)
{
    Column *column = pointer;
    g_free(column->name);
    g_free(column);
}

void sheet_mask_names(Sheet *sheet)
{
    const Asset *asset = sheet->asset;
    const Shape *shape = asset->subject.shape;
    Samples samples = sheet_samples(sheet, SAMPLES_INHERITED);
    if (sheet->masked_shape || asset->error || !asset->scratch || samples == SAMPLES_SHOWN ||
        has_sure_names(asset->scratch) || spells_a_name(sheet, shape))
        return;
    /* All but the names is borrowed. */
    sheet->masked_shape = g_memdup2(shape, sizeof *shape);
    sheet->masked_shape->has_masked_names = true;
    sheet->masked_shape->columns = g_ptr_array_new_with_free_func(masked_column_free);
    EACH (const Column, column, shape->columns) {
        Column *masked = g_memdup2(column, sizeof *column);
        masked->name = g_strdup_printf("(column %u)", sheet->masked_shape->columns->len + 1);
        g_ptr_array_add(sheet->masked_shape->columns, masked);
    }
}

void sheet_forget_names(Sheet *sheet)
{
    if (sheet->masked_shape)
        g_ptr_array_unref(sheet->masked_shape->columns);
    g_clear_pointer(&sheet->masked_shape, g_free);
}

const Shape *sheet_shape(const Sheet *sheet)
{
    return sheet->masked_shape ? sheet->masked_shape : sheet->asset->subject.shape;
}
