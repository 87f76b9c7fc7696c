// The library: strings, formats and input.
#include <assert.h>
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(void) {
    char buffer[40], other[8];
    memset(buffer, 'x', sizeof buffer);
    strcat(strcpy(buffer + 1, "one, two"), ",,three");
    strncat(buffer, " and more", 4);
    printf("%s %zu %s %s\n", buffer, strlen(buffer), strchr(buffer, 't'), strrchr(buffer, 't'));
    printf("%s %s %zu %zu\n", strstr(buffer, "wo"), strpbrk(buffer, " ,"), strspn(buffer, "nox"),
           strcspn(buffer, "w"));
    printf("%d %d %d %d\n", strcmp(buffer, "xp") < 0, strncmp(buffer, "xonly", 3),
           memcmp(buffer, "x\1", 2) > 0, memchr(buffer, 'q', 9) == NULL);
    memmove(buffer + 2, buffer, 7);
    char *copy = strdup(strncpy(other, "abc", sizeof other));
    for (char *word = strtok(buffer, ", "); word; word = strtok(NULL, ", "))
        printf("<%s>", word);
    printf("%d %d\n", snprintf(other, 5, "%s%04d", copy, 12), other[7]);
    free(copy);
    printf("[%5s][%-5c][%.2s][%#x][%o][%hhd][%hu][% d][%%][%05d]\n", other, toupper('q'), "xyz",
           255, 8, (signed char)-3, (unsigned short)-1, 4, -42);
    puts("caf\xC3\xA9");
    putchar(isdigit('5') ? 'y' : 'n');
    fputs("to stdout\n", stdout);

    int whole;
    short half;
    long long wide;
    double real;
    float single;
    printf("%d ", scanf("%d %hd,%lld%lf %*d %f %7s", &whole, &half, &wide, &real, &single, other));
    printf("%d %d %lld %g %g %s\n", whole, half, wide, real, single, other);
    printf("%d %d %s", scanf("%d", &whole), getchar(), "");
    printf("%s", fgets(buffer, sizeof buffer, stdin));
    printf("%d %d\n", scanf("%d", &whole), sscanf("17 x", "%d %c", &whole, other));
    srand(5);
    assert(whole == 17);
    printf("%d %d %g %d\n", rand(), atoi(" -12z"), atof("2.5e1"), abs(-whole));
    return 0;
}
