#include "http/connections.h"

#include <pthread.h>
#include <sys/socket.h>
#include <time.h>

/* The newest idle connections are spared, as their first request may be on its way. */
enum { SPARED_IDLE = 16, HEADROOM = 128 };

struct Connection {
    int socket;
    GQueue *queue; /* NULL once it has been told to close */
    GList link;
};

struct Connections {
    int limit;
    pthread_mutex_t lock; /* guards the queues, and each connection's place in them */
    pthread_cond_t none_busy;
    GQueue idle; /* the longest idle first */
    GQueue busy;
};

Connections *connections_new(int limit)
{
    Connections *connections = g_new0(Connections, 1);
    connections->limit = limit;
    pthread_mutex_init(&connections->lock, NULL);
    pthread_cond_init(&connections->none_busy, NULL);
    return connections;
}

void connections_free(Connections *connections)
{
    pthread_cond_destroy(&connections->none_busy);
    pthread_mutex_destroy(&connections->lock);
    g_free(connections);
}

int connections_ceiling(const Connections *connections)
{
    return connections->limit + HEADROOM;
}

static void move(Connections *connections, Connection *connection, GQueue *queue)
{
    if (connection->queue)
        g_queue_unlink(connection->queue, &connection->link);
    connection->queue = queue;
    if (queue)
        g_queue_push_tail_link(queue, &connection->link);
    if (!connections->busy.length)
        pthread_cond_signal(&connections->none_busy);
}

static bool is_crowded(const Connections *connections)
{
    guint idle = connections->idle.length;
    return idle > SPARED_IDLE && idle + connections->busy.length > (guint) connections->limit;
}

Connection *connections_add(Connections *connections, int socket)
{
    Connection *connection = g_new(Connection, 1);
    *connection = (Connection){ .socket = socket, .link.data = connection };
    pthread_mutex_lock(&connections->lock);
    move(connections, connection, &connections->idle);
    while (is_crowded(connections)) {
        Connection *oldest = g_queue_peek_head(&connections->idle);
        shutdown(oldest->socket, SHUT_RDWR);
        move(connections, oldest, NULL);
    }
    pthread_mutex_unlock(&connections->lock);
    return connection;
}

bool connections_set_busy(Connections *connections, Connection *connection, bool busy)
{
    pthread_mutex_lock(&connections->lock);
    bool open = connection->queue != NULL;
    if (open)
        move(connections, connection, busy ? &connections->busy : &connections->idle);
    pthread_mutex_unlock(&connections->lock);
    return open;
}

void connections_remove(Connections *connections, Connection *connection)
{
    pthread_mutex_lock(&connections->lock);
    move(connections, connection, NULL);
    pthread_mutex_unlock(&connections->lock);
    g_free(connection);
}

void connections_await_idle(Connections *connections, int seconds)
{
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec += seconds;
    pthread_mutex_lock(&connections->lock);
    while (connections->busy.length &&
           pthread_cond_clockwait(&connections->none_busy, &connections->lock, CLOCK_MONOTONIC, &deadline) == 0)
        continue;
    pthread_mutex_unlock(&connections->lock);
}
