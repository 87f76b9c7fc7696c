// The part's gcc compiles this to assembly, whose directives give its processor and its defaults.
int ns_tentative_definition;

int ns_read_tentative_definition(void);

int ns_read_tentative_definition(void) {
    return ns_tentative_definition;
}
