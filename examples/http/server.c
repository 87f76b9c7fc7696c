// An HTTP/1.1 server in plain blocking code, with a job for each connection.
//
//     nostack run -O2 examples/http/server.c -- 8080
//     curl 'localhost:8080/sum/(1+2)+(3+(4+5))'
//
// The parser reads one byte at a time and waits wherever the input runs out, even in the middle
// of its recursion. A request that nests too deeply fails its own job and no other.
#include <ctype.h>
#include <errno.h>
#include <malloc.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <nostack/io.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define REQUEST_TIMEOUT NS_SECONDS(60) // for each request and its response

typedef struct {
    ns_job job;
    ns_deadline deadline;
    int fd;
    unsigned short next, end;
    unsigned char input[256];
    max_align_t task[];
} connection;

typedef struct {
    const char *status;
    bool is_head, is_sum, keeps_alive;
    unsigned long sum, body_size;
} request;

static int peek(connection *from) {
    if (from->next == from->end) {
        ssize_t count = ns_read(from->fd, from->input, sizeof from->input, from->deadline);
        if (count <= 0)
            return EOF;
        from->next = 0;
        from->end = (unsigned short)count;
    }
    return from->input[from->next];
}

static bool take(connection *from, int expected) {
    bool matches = tolower(peek(from)) == expected;
    from->next += matches;
    return matches;
}

// Consumes as much as matches, whatever its case.
static bool take_text(connection *from, const char *text) {
    while (*text && take(from, *text))
        text++;
    return !*text;
}

static bool skip_past(connection *from, int last) {
    for (int byte; (byte = peek(from)) != EOF && (byte != '\n' || last == '\n');) {
        from->next++;
        if (byte == last)
            return true;
    }
    return false;
}

static bool read_number(connection *from, unsigned long *number) {
    bool is_valid = isdigit(peek(from));
    for (*number = 0; is_valid && isdigit(peek(from));)
        is_valid = !__builtin_mul_overflow(*number, 10, number) &&
                   !__builtin_add_overflow(*number, from->input[from->next++] - '0', number);
    return is_valid;
}

static bool read_sum(connection *from, unsigned long *sum) {
    do {
        unsigned long term = 0;
        if (!(take(from, '(') ? read_sum(from, &term) && take(from, ')')
                              : read_number(from, &term)))
            return false;
        if (__builtin_add_overflow(*sum, term, sum))
            return false;
    } while (take(from, '+'));
    return true;
}

static bool read_request_line(connection *from, request *parsed) {
    parsed->is_head = take_text(from, "head ");
    if (!parsed->is_head && !take_text(from, "get ")) {
        parsed->status = "501 Not Implemented";
        skip_past(from, ' ');
    }
    if (!take(from, '/'))
        return false;
    if (!take(from, ' ')) {
        parsed->is_sum = take_text(from, "sum/");
        if (!parsed->is_sum)
            parsed->status = "404 Not Found";
        if (parsed->is_sum ? !read_sum(from, &parsed->sum) || !take(from, ' ')
                           : !skip_past(from, ' '))
            return false;
    }
    if (!take_text(from, "http/1."))
        return false;
    parsed->keeps_alive = take(from, '1');
    return skip_past(from, '\n');
}

static void skip_spaces(connection *from) {
    while (take(from, ' ') || take(from, '\t'))
        ;
}

static bool read_header(connection *from, request *parsed) {
    if (tolower(peek(from)) == 't') {
        if (take_text(from, "transfer-encoding:"))
            return false;
    } else if (take_text(from, "con")) {
        bool is_length = tolower(peek(from)) == 't';
        if (take_text(from, is_length ? "tent-length:" : "nection:")) {
            skip_spaces(from);
            if (is_length && !read_number(from, &parsed->body_size))
                return false;
            if (!is_length && take_text(from, "close"))
                parsed->keeps_alive = false;
        }
    }
    return skip_past(from, '\n');
}

// Nothing here waits, so every connection shares this buffer and none pays for it.
static ssize_t drop_input(int fd, size_t max_size) {
    char buffer[64 * 1024];
    return ns_try_read(fd, buffer, max_size < sizeof buffer ? max_size : sizeof buffer);
}

static bool skip_body(connection *from, unsigned long size) {
    for (; size && from->next < from->end; size--)
        from->next++;
    while (size && !ns_wait_readable(from->fd, from->deadline)) {
        ssize_t count = drop_input(from->fd, size);
        if (count > 0)
            size -= (unsigned long)count;
        else if (count == 0 || errno != EAGAIN)
            break;
    }
    return !size;
}

static bool read_request(connection *from, request *parsed) {
    if (!read_request_line(from, parsed))
        return false;
    while (take(from, '\r'), !take(from, '\n'))
        if (!read_header(from, parsed))
            return false;
    return skip_body(from, parsed->body_size);
}

static size_t format_response(char *text, size_t size, const request *parsed) {
    char body[32] = "Hello, world\n";
    if (parsed->status)
        snprintf(body, sizeof body, "%s\n", parsed->status);
    else if (parsed->is_sum)
        snprintf(body, sizeof body, "%lu\n", parsed->sum);
    return (size_t)snprintf(text, size, "HTTP/1.1 %s\r\nContent-Length: %zu\r\n%s\r\n%s",
                            parsed->status ? parsed->status : "200 OK", strlen(body),
                            parsed->keeps_alive ? "" : "Connection: close\r\n",
                            parsed->is_head ? "" : body);
}

static bool send_response(connection *to, const request *parsed) {
    char text[112];
    size_t size = format_response(text, sizeof text, parsed);
    return ns_write(to->fd, text, size, to->deadline) == (ssize_t)size;
}

static void serve_connection(void *argument) {
    connection *client = argument;
    for (;;) {
        client->deadline = ns_after(REQUEST_TIMEOUT);
        if (peek(client) == EOF)
            return;
        request parsed = {0};
        if (!read_request(client, &parsed))
            parsed = (request){.status = "400 Bad Request"};
        if (!send_response(client, &parsed) || !parsed.keeps_alive)
            return;
        ns_yield(); // a client that never pauses must not starve the others
    }
}
NS_TASK_LIMIT(serve_connection, 512);

static size_t connection_count;

static void release_connection(ns_job *job) {
    connection *client = (connection *)job;
    if (ns_job_status(job) == NS_JOB_FAILED)
        fputs("dropped a request that nests too deeply\n", stderr);
    close(client->fd);
    free(client);
    if (!--connection_count)
        malloc_trim(0); // free() alone keeps the peak of the heap
}

static size_t get_connection_size(void) {
    return sizeof(connection) + ns_task_size(serve_connection);
}

static void accept_connections(void *listener) {
    for (;;) {
        int fd = ns_accept(*(int *)listener, NULL, NULL, NS_FOREVER);
        connection *client = fd < 0 ? NULL : calloc(1, get_connection_size());
        if (!client) {
            perror("cannot take a connection");
            close(fd);
            ns_sleep(NS_MS(100));
            continue;
        }
        connection_count++;
        client->fd = fd;
        ns_spawn(
            &client->job,
            ns_task_init(client->task, ns_task_size(serve_connection), serve_connection, client),
            0);
        ns_job_on_end(&client->job, release_connection);
    }
}

static int listen_on(struct sockaddr_in *address) {
    int on = 1, fd = socket(AF_INET, SOCK_STREAM, 0);
    socklen_t length = sizeof *address;
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) ||
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) ||
        bind(fd, (struct sockaddr *)address, length) || listen(fd, SOMAXCONN) ||
        getsockname(fd, (struct sockaddr *)address, &length)) {
        perror("cannot listen");
        exit(1);
    }
    return fd;
}

int main(int argc, char **argv) {
    char *end = "";
    unsigned long port = argc > 1 ? strtoul(argv[1], &end, 10) : 8080;
    if (argc > 2 || *end || port > 65535) {
        fputs("usage: server [PORT]\n", stderr);
        return 2;
    }
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);

    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)port),
                                  .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int listener = listen_on(&address);
    printf("listening on port %d, with %zu bytes per connection\n", ntohs(address.sin_port),
           get_connection_size());
    fflush(stdout);
    NS_SPAWN(accept_connections, &listener, 0);
    return !ns_run();
}
