// An object is its fields plus a pointer to a table of methods that its class shares.
#include <stdio.h>

struct shape;

struct methods {
    const char *name;
    int (*area)(const struct shape *self);
};

struct shape {
    const struct methods *methods;
    int width, height;
};

int rectangle_area(const struct shape *self) {
    return self->width * self->height;
}

int triangle_area(const struct shape *self) {
    return self->width * self->height / 2;
}

const struct methods rectangle = {"rectangle", rectangle_area};
const struct methods triangle = {"triangle", triangle_area};

void describe(const struct shape *shape) {
    printf("%s %d\n", shape->methods->name, shape->methods->area(shape));
}

int main(void) {
    struct shape door = {&rectangle, 2, 5};
    struct shape sail = {&triangle, 4, 6};
    describe(&door);
    describe(&sail);
    return 0;
}
