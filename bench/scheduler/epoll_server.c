// The least that an HTTP server can do: an epoll loop that answers each blank line with fixed text.
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <unistd.h>

static const char response[] = "HTTP/1.1 200 OK\r\nContent-Length: 13\r\n\r\nHello, world\n";
static unsigned char line_is_empty[1 << 20];

static void add_descriptor(int epoll, int fd) {
    epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &(struct epoll_event){EPOLLIN, {.fd = fd}});
}

static void serve(int fd) {
    char input[4096];
    ssize_t count = read(fd, input, sizeof input);
    for (ssize_t index = 0; index < count; index++) {
        if (input[index] == '\n' && line_is_empty[fd] &&
            write(fd, response, sizeof response - 1) < 0)
            count = 0;
        if (input[index] != '\r')
            line_is_empty[fd] = input[index] == '\n';
    }
    if (count <= 0)
        close(fd);
}

int main(void) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t length = sizeof address;
    int on = 1, listener = socket(AF_INET, SOCK_STREAM, 0), epoll = epoll_create1(0);
    if (listener < 0 || setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) ||
        bind(listener, (struct sockaddr *)&address, length) || listen(listener, SOMAXCONN) ||
        getsockname(listener, (struct sockaddr *)&address, &length))
        return 1;
    printf("listening on port %d\n", ntohs(address.sin_port));
    fflush(stdout);
    add_descriptor(epoll, listener);
    for (struct epoll_event events[128];;) {
        for (int index = epoll_wait(epoll, events, 128, -1); index-- > 0;) {
            if (events[index].data.fd == listener)
                add_descriptor(epoll, accept(listener, NULL, NULL));
            else
                serve(events[index].data.fd);
        }
    }
}
