// Writes a picture in four formats, each beside the pixels that stb_image reads from the file.
#include <stb/stb_image.h>
#include <stb/stb_image_write.h>
#include <stdio.h>

enum {
    WIDTH = 97,
    HEIGHT = 61,
};

static int write_pixels(const char *image, const char *name) {
    int width, height;
    unsigned char *pixels = stbi_load(image, &width, &height, NULL, 4);
    FILE *file = fopen(name, "wb");
    if (!file)
        return 0;
    size_t rows = pixels ? fwrite(pixels, 4 * (size_t)width, height, file) : 0;
    return !fclose(file) && rows == HEIGHT;
}

int main(void) {
    static unsigned char pixels[HEIGHT * WIDTH * 3];
    for (size_t index = 0; index < sizeof pixels; index++)
        pixels[index] = (unsigned char)(index * index / 1009 + index % 3 * 70);
    return !(stbi_write_png("image.png", WIDTH, HEIGHT, 3, pixels, 0) &&
             stbi_write_jpg("image.jpg", WIDTH, HEIGHT, 3, pixels, 85) &&
             stbi_write_bmp("image.bmp", WIDTH, HEIGHT, 3, pixels) &&
             stbi_write_tga("image.tga", WIDTH, HEIGHT, 3, pixels) &&
             write_pixels("image.png", "png") && write_pixels("image.jpg", "jpg") &&
             write_pixels("image.bmp", "bmp") && write_pixels("image.tga", "tga"));
}
