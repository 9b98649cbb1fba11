#include "remote/webhook.h"

#include "base/error.h"

#include <curl/curl.h>
#include <string.h>

struct Webhook {
    CURL *curl;
    char *secret; /* may be NULL */
};

static size_t discard(G_GNUC_UNUSED char *data, size_t size, size_t count, G_GNUC_UNUSED void *context)
{
    return size * count;
}

static int must_stop(void *stop, G_GNUC_UNUSED curl_off_t to_get, G_GNUC_UNUSED curl_off_t got,
                     G_GNUC_UNUSED curl_off_t to_send, G_GNUC_UNUSED curl_off_t sent)
{
    return !stop_allows(stop, NULL);
}

/* Redirects are not followed, since they would name an address that the settings do not. */
Webhook *webhook_new(const AlertTarget *target)
{
    curl_global_init(CURL_GLOBAL_DEFAULT);
    Webhook *webhook = g_new(Webhook, 1);
    *webhook = (Webhook){ .curl = curl_easy_init(), .secret = g_strdup(target->secret) };
    curl_easy_setopt(webhook->curl, CURLOPT_URL, target->url);
    curl_easy_setopt(webhook->curl, CURLOPT_WRITEFUNCTION, discard);
    curl_easy_setopt(webhook->curl, CURLOPT_XFERINFOFUNCTION, must_stop);
    curl_easy_setopt(webhook->curl, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(webhook->curl, CURLOPT_USERAGENT, PACKAGE_NAME "/" PACKAGE_VERSION);
    curl_easy_setopt(webhook->curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(webhook->curl, CURLOPT_SSLVERSION, (long) CURL_SSLVERSION_TLSv1_2);
    curl_easy_setopt(webhook->curl, CURLOPT_TIMEOUT_MS, (long) (target->timeout_seconds * 1000));
    if (target->ca_file)
        curl_easy_setopt(webhook->curl, CURLOPT_CAINFO, target->ca_file);
    return webhook;
}

void webhook_free(Webhook *webhook)
{
    curl_easy_cleanup(webhook->curl);
    g_free(webhook->secret);
    g_free(webhook);
    curl_global_cleanup();
}

static struct curl_slist *make_headers(const Webhook *webhook, const char *id, const char *body)
{
    struct curl_slist *headers = curl_slist_append(NULL, "Content-Type: application/json");
    if (!webhook->secret)
        return headers;
    gint64 now = g_get_real_time() / G_USEC_PER_SEC;
    g_autofree char *covered = g_strdup_printf("%" G_GINT64_FORMAT ".%s", now, body);
    g_autofree char *hash = g_compute_hmac_for_string(G_CHECKSUM_SHA256, (const guchar *) webhook->secret,
                                                      strlen(webhook->secret), covered, -1);
    g_autofree char *delivery = g_strconcat("Assay-Delivery: ", id, NULL);
    g_autofree char *timestamp = g_strdup_printf("Assay-Timestamp: %" G_GINT64_FORMAT, now);
    g_autofree char *signature = g_strconcat("Assay-Signature: sha256=", hash, NULL);
    return curl_slist_append(curl_slist_append(curl_slist_append(headers, delivery), timestamp), signature);
}

/* The reply's body is never quoted: it may repeat the address. */
static bool judge_reply(long status, GError **error)
{
    enum { SUCCESS = 2, SERVER_ERROR = 5, TIMEOUT = 408, TOO_MANY = 429 };
    if (status / 100 == SUCCESS)
        return true;
    bool passing = status / 100 == SERVER_ERROR || status == TIMEOUT || status == TOO_MANY;
    return fail(error, passing ? ERROR_UNAVAILABLE : ERROR_INPUT, "the receiver answered %ld", status);
}

bool webhook_post(Webhook *webhook, const char *id, const char *body, Stop *stop, GError **error)
{
    struct curl_slist *headers = make_headers(webhook, id, body);
    curl_easy_setopt(webhook->curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(webhook->curl, CURLOPT_POSTFIELDS, body);
    curl_easy_setopt(webhook->curl, CURLOPT_XFERINFODATA, stop);
    CURLcode code = curl_easy_perform(webhook->curl);
    curl_slist_free_all(headers);
    if (code != CURLE_OK)
        return stop_allows(stop, error) && fail(error, ERROR_UNAVAILABLE, "%s", curl_easy_strerror(code));
    long status = 0;
    curl_easy_getinfo(webhook->curl, CURLINFO_RESPONSE_CODE, &status);
    return judge_reply(status, error);
}

double webhook_retry_after(const Webhook *webhook)
{
    curl_off_t seconds = 0;
    curl_easy_getinfo(webhook->curl, CURLINFO_RETRY_AFTER, &seconds);
    return (double) seconds;
}
