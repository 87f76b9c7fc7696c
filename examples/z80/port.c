// The console of the Z80 simulator: `sz80 -I if=rom[0x7fff]` watches that byte for commands.
#define SIMULATOR (*(volatile char *)0x7fff)

void say(char letter);

void say(char letter) {
    SIMULATOR = 'p';
    SIMULATOR = letter;
}
