// Event-driven firmware in plain C: messages come from a pool of bytes, and each carries its
// handler.
//
//     nostack run --board=mps2-an385 -Os examples/events/events.c
#include <stdint.h>
#include <stdio.h>
#include <string.h>

typedef struct Message {
    struct Message *next;
    void (*handle)(const char *text);
    char *text;
} Message;

static uintptr_t pool[64];
static size_t used_words;
static Message *head, **tail = &head;

static void *pool_alloc(size_t bytes) {
    size_t first = used_words, words = (bytes + sizeof *pool - 1) / sizeof *pool;
    if (words > sizeof pool / sizeof *pool - first)
        return NULL;
    used_words += words;
    return &pool[first];
}

static void post_message(void (*handle)(const char *), const char *text) {
    size_t bytes = strlen(text) + 1;
    Message *message = pool_alloc(sizeof *message + bytes);
    if (!message)
        return;
    message->next = NULL;
    message->handle = handle;
    message->text = (char *)(message + 1);
    memcpy(message->text, text, bytes);
    *tail = message;
    tail = &message->next;
}

static void print_reply(const char *text) {
    puts(text);
}

static void run_command(const char *text) {
    char reply[32];
    snprintf(reply, sizeof reply, "%s: done", text);
    post_message(print_reply, reply);
}

int main(void) {
    post_message(run_command, "open valve");
    post_message(run_command, "start pump");
    for (const Message *message = head; message; message = message->next)
        message->handle(message->text);
}
