#include "web/server.h"

#include "web/routes.h"

#include <fcntl.h>
#include <gio/gio.h>
#include <malloc.h>
#include <microhttpd.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { THREADS = 4, TIMEOUT_SECONDS = 30, BACKLOG = 128, SPARE_BYTES = 1 << 20 };
enum { CONNECTIONS_PER_THREAD = 255 };

// The threads are ours, so that they end before their daemons are stopped. With threads of its own,
// libmicrohttpd 0.9.75 can crash if it is stopped while it answers a malformed request.
typedef struct {
  struct MHD_Daemon *daemon;
  GThread *thread;
  int stop_fd; // becomes readable when the server stops
} ServerThread;

struct Server {
  const Website *site;
  ServerThread threads[THREADS];
  int stop_fd;
  gboolean loopback;
  char *url;
};

// Guards against DNS rebinding: another site could point its name at 127.0.0.1 and read our pages.
static gboolean names_this_machine(const char *host) {
  return !host ||
         (g_str_is_ascii(host) &&
          text_matches("(?i)\\A(localhost\\.?|127(\\.\\d+){3}|\\[::1\\])(:\\d+)?\\z", host));
}

static enum MHD_Result add_param(void *params, enum MHD_ValueKind kind G_GNUC_UNUSED,
                                 const char *name, const char *value) {
  if (!g_hash_table_contains(params, name))
    g_hash_table_insert(params, (gpointer)name, (gpointer)value);
  return MHD_YES;
}

static Response respond(const Server *server, struct MHD_Connection *connection, const char *path,
                        const char *method) {
  if (strcmp(method, MHD_HTTP_METHOD_GET) != 0 && strcmp(method, MHD_HTTP_METHOD_HEAD) != 0)
    return response_error(MHD_HTTP_METHOD_NOT_ALLOWED, "this server only reads");
  if (server->loopback &&
      !names_this_machine(MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Host")))
    return response_error(MHD_HTTP_FORBIDDEN, "this server answers only to localhost");
  g_autoptr(GHashTable) params = g_hash_table_new(g_str_hash, g_str_equal);
  MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, add_param, params);
  g_auto(Request) request = {.site = server->site};
  return routes_answer(&request, path, params);
}

// A large page is made of many small pieces, whose memory malloc would keep for the next one.
static void release(void *body) {
  g_free(body);
  malloc_trim(0);
}

// NOLINTBEGIN(readability-non-const-parameter): the signature is libmicrohttpd's
static enum MHD_Result handle(void *server, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version G_GNUC_UNUSED,
                              const char *upload G_GNUC_UNUSED, size_t *upload_size G_GNUC_UNUSED,
                              void **state G_GNUC_UNUSED) {
  const Response answer = respond(server, connection, path, method);
  struct MHD_Response *response =
      MHD_create_response_from_buffer_with_free_callback(strlen(answer.body), answer.body, release);
  const char *const headers[][2] = {
      {"Content-Type", answer.type},      {"Allow", "GET, HEAD"},
      {"Cache-Control", "no-cache"},      {"Content-Security-Policy", RESPONSE_POLICY},
      {"Referrer-Policy", "no-referrer"}, {"X-Content-Type-Options", "nosniff"}};
  for (size_t i = 0; i < G_N_ELEMENTS(headers); i++)
    MHD_add_response_header(response, headers[i][0], headers[i][1]);
  const enum MHD_Result queued = MHD_queue_response(connection, answer.status, response);
  MHD_destroy_response(response);
  return queued;
}
// NOLINTEND(readability-non-const-parameter)

static GSocket *listen_at(const char *address, GError **error) {
  if (!g_str_is_ascii(address) || !text_matches("\\A.+:\\d+\\z", address))
    return error_null(error, "write it as HOST:PORT, such as 127.0.0.1:8350");
  g_autofree char *host = text_capture("^\\[?(.+?)\\]?:\\d+$", address, 1);
  guint64 port = 0;
  if (!g_ascii_string_to_unsigned(strrchr(address, ':') + 1, 10, 0, G_MAXUINT16, &port, error))
    return NULL;
  g_autoptr(GSocketConnectable) named =
      g_network_address_new(!strcmp(host, "localhost") ? "127.0.0.1" : host, (guint16)port);
  g_autoptr(GSocketAddressEnumerator) choices = g_socket_connectable_enumerate(named);
  g_autoptr(GSocketAddress) place = g_socket_address_enumerator_next(choices, NULL, error);
  if (!place)
    return NULL;
  g_autoptr(GSocket) socket = g_socket_new(g_socket_address_get_family(place), G_SOCKET_TYPE_STREAM,
                                           G_SOCKET_PROTOCOL_TCP, error);
  if (!socket)
    return NULL;
  g_socket_set_listen_backlog(socket, BACKLOG);
  const gboolean listening =
      g_socket_bind(socket, place, TRUE, error) && g_socket_listen(socket, error);
  return listening ? g_steal_pointer(&socket) : NULL;
}

static gpointer serve_until_stopped(gpointer data) {
  const ServerThread *self = data;
  const int epoll_fd = MHD_get_daemon_info(self->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
  GPollFD watched[] = {{self->stop_fd, G_IO_IN, 0}, {epoll_fd, G_IO_IN, 0}};
  while (!watched[0].revents) {
    MHD_run(self->daemon);
    MHD_UNSIGNED_LONG_LONG milliseconds = 0;
    const gboolean has_deadline = MHD_get_timeout(self->daemon, &milliseconds) == MHD_YES;
    g_poll(watched, G_N_ELEMENTS(watched), has_deadline ? (int)MIN(milliseconds, G_MAXINT) : -1);
  }
  return NULL;
}

static gboolean start_thread(Server *server, ServerThread *thread, GSocket *socket) {
  thread->stop_fd = server->stop_fd;
  thread->daemon =
      MHD_start_daemon(MHD_USE_EPOLL, 0, NULL, NULL, handle, server, MHD_OPTION_LISTEN_SOCKET,
                       fcntl(g_socket_get_fd(socket), F_DUPFD_CLOEXEC, 0),
                       MHD_OPTION_CONNECTION_LIMIT, (unsigned)CONNECTIONS_PER_THREAD,
                       MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)TIMEOUT_SECONDS, MHD_OPTION_END);
  if (thread->daemon)
    thread->thread = g_thread_new("http", serve_until_stopped, thread);
  return thread->daemon != NULL;
}

Server *server_start(const char *address, const Website *site, GError **error) {
  g_autoptr(GSocket) socket = listen_at(address, error);
  g_autoptr(GSocketAddress) bound = socket ? g_socket_get_local_address(socket, error) : NULL;
  if (!bound) {
    g_prefix_error(error, "cannot listen on %s (--listen takes another address): ", address);
    return NULL;
  }
  g_autofree char *shown = g_socket_connectable_to_string(G_SOCKET_CONNECTABLE(bound));
  g_autoptr(Server) server =
      STRUCT_NEW(Server, .site = site, .stop_fd = eventfd(0, EFD_CLOEXEC),
                 .loopback = g_inet_address_get_is_loopback(
                     g_inet_socket_address_get_address(G_INET_SOCKET_ADDRESS(bound))),
                 .url = g_strdup_printf("http://%s/", shown));
  // malloc_trim() does not shrink other threads' heaps; this limit does, and would grow if unset.
  mallopt(M_TRIM_THRESHOLD, SPARE_BYTES);
  for (int i = 0; i < THREADS; i++) {
    if (server->stop_fd < 0 || !start_thread(server, &server->threads[i], socket)) {
      error_from_errno(error, "cannot serve on %s", address);
      return NULL;
    }
  }
  return g_steal_pointer(&server);
}

void server_free(Server *server) {
  if (!server)
    return;
  eventfd_write(server->stop_fd, 1);
  for (int i = 0; i < THREADS && server->threads[i].daemon; i++)
    g_thread_join(server->threads[i].thread);
  for (int i = 0; i < THREADS && server->threads[i].daemon; i++)
    MHD_stop_daemon(server->threads[i].daemon);
  close(server->stop_fd);
  FREE_ALL(server->url, server);
}

const char *server_url(const Server *server) { return server->url; }
