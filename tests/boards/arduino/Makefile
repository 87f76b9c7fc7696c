# Builds each sketch against Debian's Arduino AVR core, with the options of its platform.txt.
CC = avr-gcc
CXX = avr-g++
AR = avr-gcc-ar
MCU = atmega328p
VARIANT = standard

SKETCH_DIRECTORY := $(dir $(lastword $(MAKEFILE_LIST)))
PLATFORM := /usr/share/arduino/hardware/arduino/avr
CORE := $(PLATFORM)/cores/arduino
LIBRARIES := $(addprefix $(PLATFORM)/libraries/,EEPROM/src SPI/src SoftwareSerial/src Wire/src Wire/src/utility)
VPATH := $(SKETCH_DIRECTORY) $(CORE) $(LIBRARIES)

CPPFLAGS := -mmcu=$(MCU) -DF_CPU=16000000L -DARDUINO=10819 -DARDUINO_ARCH_AVR -MMD \
	$(addprefix -I,$(CORE) $(PLATFORM)/variants/$(VARIANT) $(LIBRARIES))
# Debian's avr-gcc defines DECIMAL_DIG, which the core uses, only for C.
CPPFLAGS += -DDECIMAL_DIG=__DECIMAL_DIG__
CFLAGS := -g -Os -w -std=gnu11 -ffunction-sections -fdata-sections -flto -fno-fat-lto-objects
CXXFLAGS := -g -Os -w -std=gnu++11 -fpermissive -fno-exceptions -ffunction-sections -fdata-sections \
	-fno-threadsafe-statics -Wno-error=narrowing -flto
LDFLAGS := -w -Os -g -flto -fuse-linker-plugin -Wl,--gc-sections -mmcu=$(MCU)

CORE_OBJECTS := $(addsuffix .o,$(notdir $(wildcard $(CORE)/*.c $(CORE)/*.cpp $(CORE)/*.S)))

all: console.elf timing.elf buses.elf
buses.elf: SPI.cpp.o SoftwareSerial.cpp.o Wire.cpp.o twi.c.o
.SECONDARY:
MAKEFLAGS += --no-builtin-rules

%.elf: %.ino.o core.a
	$(CC) $(LDFLAGS) -o $@ $(filter %.o,$^) core.a -lm

core.a: $(CORE_OBJECTS)
	$(AR) rcs $@ $^

%.c.o: %.c
	$(CC) -c $(CFLAGS) $(CPPFLAGS) $< -o $@

%.cpp.o: %.cpp
	$(CXX) -c $(CXXFLAGS) $(CPPFLAGS) $< -o $@

%.S.o: %.S
	$(CC) -c -g -x assembler-with-cpp -flto $(CPPFLAGS) $< -o $@

%.ino.o: %.ino
	$(CXX) -c $(CXXFLAGS) $(CPPFLAGS) -include Arduino.h -x c++ $< -o $@
