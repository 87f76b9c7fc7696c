// Values that the page must show as the source declares them.
#include <stdio.h>

struct point {
    int x, y;
};

char seen[6] = {0, 1, 0, 1, 0, 1};

struct point make_corner(int side) {
    struct point made;
    made.x = side;
    made.y = 2 * side;
    return made;
}

double halve(double real) {
    return real / 2;
}

int main(void) {
    int length = 3;
    int sizes[length];
    sizes[1] = 7;
    char word[8] = "hi";
    struct point corner = make_corner(4);
    double halved = halve(5.5);
    printf("%d %s %d %g\n", corner.y, word, sizes[1], halved);
    return seen[0];
}
