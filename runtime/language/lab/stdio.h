// The part of <stdio.h> that the lab's machine provides.
#pragma once

#include "missing.h"

#include <stddef.h>

typedef struct FILE FILE;

#define EOF (-1)
#define BUFSIZ 8192
#define stdin ((FILE *)1)
#define stdout ((FILE *)2)
#define stderr ((FILE *)3)
#define putc fputc

int printf(const char *format, ...) __attribute__((format(printf, 1, 2)));
int fprintf(FILE *stream, const char *format, ...) __attribute__((format(printf, 2, 3)));
int sprintf(char *buffer, const char *format, ...) __attribute__((format(printf, 2, 3)));
int snprintf(char *buffer, size_t size, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
int puts(const char *text);
int fputs(const char *text, FILE *stream);
int putchar(int character);
int fputc(int character, FILE *stream);
int fflush(FILE *stream);
int scanf(const char *format, ...) __attribute__((format(scanf, 1, 2)));
int sscanf(const char *text, const char *format, ...) __attribute__((format(scanf, 2, 3)));
int getchar(void);
char *fgets(char *buffer, int size, FILE *stream);

LAB_MISSING FILE *fopen(const char *path, const char *mode);
LAB_MISSING int fclose(FILE *stream);
LAB_MISSING int fscanf(FILE *stream, const char *format, ...);
LAB_MISSING int fgetc(FILE *stream);
LAB_MISSING int getc(FILE *stream);
LAB_MISSING void perror(const char *text);
