/*
 * sseload's requests over TLS 1.3 and HTTP/2, for https:// URLs. sseload.c
 * includes this if it is built with -DHTTP2 -lnghttp2 -lssl -lcrypto.
 *
 * Each publisher has a connection of its own, and subscribers share one as
 * --streams says. The server's certificate is not checked.
 */
#include <fcntl.h>
#include <nghttp2/nghttp2.h>
#include <openssl/ssl.h>

enum { STREAM_WINDOW = 6 << 20, CONNECTION_WINDOW = 15 << 20 }; /* Chromium's */

#define FIELD(name, value) {(uint8_t *)name, (uint8_t *)value, sizeof name - 1, strlen(value), 0}

struct link {
    SSL *ssl;
    nghttp2_session *session;
    struct conn *publisher; /* NULL if it carries subscribers */
};

static int on_field(nghttp2_session *session, const nghttp2_frame *frame, const uint8_t *name,
                    size_t name_length, const uint8_t *value, size_t value_length, uint8_t flags,
                    void *link) {
    struct conn *c = nghttp2_session_get_stream_user_data(session, frame->hd.stream_id);
    if (strcmp((const char *)name, ":status")) return 0;
    if (value[0] != '2') fail("%s %d: got status %s", role(c), c->index, value);
    if (!c->is_publisher) subscribed++;
    return 0;
}

/* The bytes are in on_link_readable's buffer, which may be changed. */
static int on_data(nghttp2_session *session, uint8_t flags, int32_t id, const uint8_t *bytes,
                   size_t length, void *link) {
    struct conn *c = nghttp2_session_get_stream_user_data(session, id);
    if (!c->is_publisher) on_sse_bytes(c, (char *)bytes, (char *)bytes + length);
    return 0;
}

static int on_stream_close(nghttp2_session *session, int32_t id, uint32_t error, void *link) {
    struct conn *c = nghttp2_session_get_stream_user_data(session, id);
    if (error) fail("%s %d: %s", role(c), c->index, nghttp2_http2_strerror(error));
    on_response_end(c);
    return 0;
}

static ssize_t read_content(nghttp2_session *session, int32_t id, uint8_t *buffer, size_t room,
                            uint32_t *flags, nghttp2_data_source *source, void *link) {
    size_t length = strlen(source->ptr);
    if (length > room) fail("a value does not fit the server's window");
    memcpy(buffer, source->ptr, length);
    *flags |= NGHTTP2_DATA_FLAG_EOF;
    return length;
}

/* So little is sent that the socket always has room for it. */
static void flush_link(struct link *link) {
    static struct carry frames;
    const uint8_t *frame;
    frames.length = 0;
    for (ssize_t n; (n = nghttp2_session_mem_send(link->session, &frame)) > 0;)
        carry_append(&frames, (const char *)frame, n);
    if (frames.length && SSL_write(link->ssl, frames.bytes, frames.length) <= 0)
        fail("cannot send over TLS");
}

/* Blocks for the handshake. */
static SSL *connect_tls(int port) {
    static SSL_CTX *context;
    if (!context) {
        context = must(SSL_CTX_new(TLS_client_method()));
        SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION);
        SSL_CTX_set_ciphersuites(context, "TLS_AES_128_GCM_SHA256");
        SSL_CTX_set_alpn_protos(context, (const uint8_t *)"\2h2", 3);
        SSL_CTX_set_read_ahead(context, 1);
    }
    int fd = connect_to_loopback(port, 0);
    struct timeval timeout = {STALL_SECONDS};
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    SSL *ssl = must(SSL_new(context));
    SSL_set_fd(ssl, fd);
    if (SSL_connect(ssl) != 1) fail("the TLS handshake failed");
    fcntl(fd, F_SETFL, O_NONBLOCK);
    return ssl;
}

static struct link *open_link(int port, struct conn *publisher) {
    static nghttp2_session_callbacks *callbacks;
    if (!callbacks) {
        nghttp2_session_callbacks_new(&callbacks);
        nghttp2_session_callbacks_set_on_header_callback(callbacks, on_field);
        nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_data);
        nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_stream_close);
    }
    struct link *link = must(malloc(sizeof *link));
    *link = (struct link){.ssl = connect_tls(port), .publisher = publisher};
    if (nghttp2_session_client_new(&link->session, callbacks, link)) fail("out of memory");
    nghttp2_settings_entry window = {NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, STREAM_WINDOW};
    nghttp2_submit_settings(link->session, 0, &window, 1);
    nghttp2_session_set_local_window_size(link->session, 0, 0, CONNECTION_WINDOW);
    struct epoll_event event = {EPOLLIN, {.ptr = link}};
    if (epoll_ctl(epoll_fd, EPOLL_CTL_ADD, SSL_get_fd(link->ssl), &event))
        fail("epoll_ctl: %s", strerror(errno));
    return link;
}

static void post_on_link(struct conn *c, const struct lane *lane) {
    char length[24];
    snprintf(length, sizeof length, "%zu", strlen(lane->content));
    nghttp2_nv fields[] = {
        FIELD(":method", "POST"),
        FIELD(":scheme", "https"),
        FIELD(":authority", "127.0.0.1"),
        FIELD(":path", lane->path),
        FIELD("content-type", "application/json"),
        FIELD("content-length", length),
    };
    nghttp2_data_provider content = {{.ptr = lane->content}, read_content};
    if (!c->link) c->link = open_link(publish_url.port, c);
    nghttp2_submit_request(c->link->session, NULL, fields, COUNT(fields), &content, c);
    flush_link(c->link);
}

static void subscribe_on_link(struct conn *c, const char *path) {
    nghttp2_nv fields[] = {
        FIELD(":method", "GET"),
        FIELD(":scheme", "https"),
        FIELD(":authority", "127.0.0.1"),
        FIELD(":path", path),
        FIELD("accept", "text/event-stream"),
    };
    c->link = c->index % streams_per_link ? c[-1].link : open_link(subscribe_url.port, NULL);
    nghttp2_submit_request(c->link->session, NULL, fields, COUNT(fields), NULL, c);
    flush_link(c->link);
}

static void on_link_readable(struct link *link) {
    static uint8_t buffer[16 * 1024];
    do {
        int n = SSL_read(link->ssl, buffer, sizeof buffer);
        if (n <= 0 && SSL_get_error(link->ssl, n) == SSL_ERROR_WANT_READ) break;
        if (n <= 0) fail("a connection was closed by the server");
        if (!link->publisher) reads++;
        if (nghttp2_session_mem_recv(link->session, buffer, n) < 0) fail("got bad HTTP/2");
    } while (SSL_has_pending(link->ssl));
    flush_link(link);
    if (link->publisher) try_publish(link->publisher);
}
