#include "checks/data_file.h"

void data_file_free(DataFile *file)
{
    g_free(file->name);
    json_decref(file->options);
    settings_unref(file->settings);
    g_free(file);
}

bool data_file_equal(const DataFile *a, const DataFile *b)
{
    return a && b ? g_str_equal(a->name, b->name) && json_equal(a->options, b->options) : a == b;
}

bool data_file_says(const DataFile *file, const char *option, const char *value)
{
    return g_strcmp0(doc_get_text(file->options, option), value) == 0;
}
