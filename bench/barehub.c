/*
 * barehub: the least that a hub can do under sseload, to show what the kernel allows.
 *
 * It keeps no history, reads no JSON, checks nothing and blocks on a slow reader. A request must
 * arrive in one piece, and name its subject as /subjects/benchN. It listens on loopback only.
 *
 *     cc -O2 -o barehub barehub.c && ./barehub PORT
 */
#define _GNU_SOURCE
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

enum { MAX_SUBJECTS = 8192, MAX_EVENTS = 256, MAX_REQUEST = 4096, FRAME_OVERHEAD = 32 };

struct subject {
    int *subscribers, count;
    char *unsent; /* the frames of this turn */
    size_t length, capacity;
};

static const char PREFIX[] = "/subjects/bench";
static const char ACCEPTED[] = "HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n";
static const char OPENED[] = "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n";

static struct subject subjects[MAX_SUBJECTS], *changed[MAX_EVENTS];
static int changed_count;

__attribute__((noreturn)) static void fail(const char *what) {
    perror(what);
    exit(1);
}

static void *grow(void *allocation, size_t size) {
    if (!(allocation = realloc(allocation, size))) fail("realloc");
    return allocation;
}

static void subscribe(struct subject *subject, int fd) {
    subject->subscribers = grow(subject->subscribers, (subject->count + 1) * sizeof fd);
    subject->subscribers[subject->count++] = fd;
}

static void publish(struct subject *subject, const char *value, size_t length) {
    if (!subject->length) changed[changed_count++] = subject;
    size_t needed = subject->length + length + FRAME_OVERHEAD;
    if (needed > subject->capacity)
        subject->unsent = grow(subject->unsent, subject->capacity = 2 * needed);
    char *end = mempcpy(subject->unsent + subject->length, "data: ", 6);
    end = mempcpy(mempcpy(end, value, length), "\n\n", 2);
    subject->length = end - subject->unsent;
}

static void serve(int fd) {
    static char request[MAX_REQUEST + 1];
    ssize_t length = recv(fd, request, MAX_REQUEST, 0);
    if (length <= 0) {
        close(fd);
        return;
    }
    request[length] = '\0';
    char *name = strstr(request, PREFIX), *body = strstr(request, "\r\n\r\n");
    struct subject *subject =
        name ? &subjects[strtoul(name + sizeof PREFIX - 1, NULL, 10) % MAX_SUBJECTS] : NULL;
    if (subject && request[0] == 'G') {
        subscribe(subject, fd);
        send(fd, OPENED, sizeof OPENED - 1, MSG_NOSIGNAL);
        return;
    }
    if (subject && body) publish(subject, body + 4, request + length - (body + 4));
    send(fd, ACCEPTED, sizeof ACCEPTED - 1, MSG_NOSIGNAL);
}

static void deliver(struct subject *subject) {
    for (int i = 0; i < subject->count; i++)
        send(subject->subscribers[i], subject->unsent, subject->length, MSG_NOSIGNAL);
    subject->length = 0;
}

static void watch(int set, int fd) {
    if (epoll_ctl(set, EPOLL_CTL_ADD, fd, &(struct epoll_event){EPOLLIN, {.fd = fd}}))
        fail("epoll_ctl");
}

int main(int count, char **arguments) {
    if (count != 2) return fputs("usage: barehub PORT\n", stderr), 2;
    struct sockaddr_in address = {
        .sin_family = AF_INET,
        .sin_port = htons(atoi(arguments[1])),
        .sin_addr.s_addr = htonl(INADDR_LOOPBACK),
    };
    int listener = socket(AF_INET, SOCK_STREAM, 0), set = epoll_create1(0);
    /* Accepted sockets inherit it. */
    setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    if (bind(listener, (struct sockaddr *)&address, sizeof address) || listen(listener, 1024))
        fail("listen");
    watch(set, listener);
    for (;;) {
        struct epoll_event events[MAX_EVENTS];
        int ready = epoll_wait(set, events, MAX_EVENTS, -1);
        for (int i = 0; i < ready; i++) {
            if (events[i].data.fd == listener) watch(set, accept(listener, NULL, NULL));
            else serve(events[i].data.fd);
        }
        while (changed_count) deliver(changed[--changed_count]);
    }
}
