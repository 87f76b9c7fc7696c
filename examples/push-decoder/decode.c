// Turns stb_image, which pulls its input through a callback, into a decoder that is pushed bytes
// as they arrive. The library is not changed: the callback waits, deep inside it.
//
//     nostack run -O2 examples/push-decoder/decode.c -lm <picture.png >picture.pam
#define STB_IMAGE_IMPLEMENTATION
#include <nostack/task.h>
#include <stb/stb_image.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    ns_task *task;
    const unsigned char *input; // what is left of the latest push
    size_t input_size;
    bool input_ended;
    unsigned char *pixels; // RGBA, once the task has ended well
    int width, height;
    max_align_t task_memory[];
} decoder;

static int at_end(void *user) {
    decoder *self = user;
    while (!self->input_size && !self->input_ended)
        ns_suspend();
    return !self->input_size;
}

// With no buffer, it skips.
static int pull(void *user, char *buffer, int requested) {
    decoder *self = user;
    size_t done = 0;
    while (done < (size_t)requested && !at_end(self)) {
        size_t count = requested - done < self->input_size ? requested - done : self->input_size;
        if (buffer)
            memcpy(buffer + done, self->input, count);
        self->input += count;
        self->input_size -= count;
        done += count;
    }
    return (int)done;
}

static void skip(void *user, int count) {
    pull(user, NULL, count);
}

static void decode(void *user) {
    static const stbi_io_callbacks callbacks = {pull, skip, at_end};
    decoder *self = user;
    self->pixels = stbi_load_from_callbacks(&callbacks, self, &self->width, &self->height, NULL, 4);
}

static decoder *decoder_new(void) {
    decoder *self = calloc(1, sizeof *self + ns_task_size(decode));
    if (self)
        self->task = ns_task_init(self->task_memory, ns_task_size(decode), decode, self);
    return self;
}

// True while the decoder wants more.
static bool decoder_push(decoder *self, const unsigned char *bytes, size_t size) {
    self->input = bytes;
    self->input_size = size;
    return ns_resume(self->task);
}

// stb_image has no cleanup handlers, so ns_cancel would leak what it has allocated. Told that the
// input has ended, it finishes or gives up by its own paths.
static void decoder_end(decoder *self) {
    self->input_ended = true;
    decoder_push(self, NULL, 0);
}

static void decoder_free(decoder *self) {
    decoder_end(self);
    stbi_image_free(self->pixels);
    free(self);
}

int main(int argc, char **argv) {
    unsigned char chunk[4096];
    size_t chunk_size = argc > 1 ? strtoul(argv[1], NULL, 10) : sizeof chunk;
    if (argc > 2 || chunk_size < 1 || chunk_size > sizeof chunk) {
        fprintf(stderr, "usage: decode [BYTES-PER-PUSH, 1 to %zu] <IMAGE >PAM\n", sizeof chunk);
        return 2;
    }
    decoder *image = decoder_new();
    if (!image) {
        perror("decode");
        return 1;
    }
    size_t size;
    while ((size = fread(chunk, 1, chunk_size, stdin)) && decoder_push(image, chunk, size))
        ;
    decoder_end(image);

    bool is_decoded = image->pixels;
    if (is_decoded) {
        printf("P7\nWIDTH %d\nHEIGHT %d\nDEPTH 4\nMAXVAL 255\nTUPLTYPE RGB_ALPHA\nENDHDR\n",
               image->width, image->height);
        fwrite(image->pixels, 4, (size_t)image->width * image->height, stdout);
    } else {
        fprintf(stderr, "decode: %s\n", stbi_failure_reason());
    }
    decoder_free(image);
    return !is_decoded || fflush(stdout);
}
