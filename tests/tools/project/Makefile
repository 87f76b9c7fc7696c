program: main.o libcounter.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ main.o -L. -lcounter

libcounter.a: counter.o
	$(AR) rcs $@ $^
