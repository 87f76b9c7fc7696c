// The part of <ctype.h> that the lab's machine provides.
#pragma once

int isalnum(int character);
int isalpha(int character);
int isdigit(int character);
int islower(int character);
int isprint(int character);
int ispunct(int character);
int isspace(int character);
int isupper(int character);
int isxdigit(int character);
int tolower(int character);
int toupper(int character);
