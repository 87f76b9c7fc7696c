// <string.h> for the lab's machine.
#pragma once

#include <stddef.h>

void *memchr(const void *bytes, int wanted, size_t size);
int memcmp(const void *left, const void *right, size_t size);
void *memcpy(void *to, const void *from, size_t size);
void *memmove(void *to, const void *from, size_t size);
void *memset(void *to, int byte, size_t size);
char *strcat(char *to, const char *from);
char *strchr(const char *text, int wanted);
int strcmp(const char *left, const char *right);
int strcoll(const char *left, const char *right);
char *strcpy(char *to, const char *from);
size_t strcspn(const char *text, const char *set);
char *strdup(const char *text);
char *strerror(int number);
size_t strlen(const char *text);
char *strncat(char *to, const char *from, size_t most);
int strncmp(const char *left, const char *right, size_t most);
char *strncpy(char *to, const char *from, size_t size);
char *strndup(const char *text, size_t most);
size_t strnlen(const char *text, size_t most);
char *strpbrk(const char *text, const char *set);
char *strrchr(const char *text, int wanted);
size_t strspn(const char *text, const char *set);
char *strstr(const char *text, const char *wanted);
char *strtok(char *text, const char *separators);
size_t strxfrm(char *to, const char *from, size_t size);
