# A CMake toolchain file for firmware:
#
#     cmake -B build --toolchain PREFIX/share/nostack/board.cmake -DNOSTACK_BOARD=mps2-an385
#
# For a board of your own, leave NOSTACK_BOARD out and put the part's -mcpu in CMAKE_C_FLAGS.
cmake_minimum_required(VERSION 4.4)
set(CMAKE_SYSTEM_NAME Generic)
find_program(NOSTACK nostack HINTS "${CMAKE_CURRENT_LIST_DIR}/../../bin" REQUIRED)
set(CMAKE_C_COMPILER "${NOSTACK}-cc")
set(CMAKE_CXX_COMPILER "${NOSTACK}-c++")
set(CMAKE_ASM_COMPILER "${NOSTACK}-cc")
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES NOSTACK_BOARD)

if(NOSTACK_BOARD)
    set(CMAKE_C_FLAGS_INIT "--board=${NOSTACK_BOARD}")
    set(CMAKE_CXX_FLAGS_INIT "--board=${NOSTACK_BOARD}")
    set(CMAKE_ASM_FLAGS_INIT "--board=${NOSTACK_BOARD}")
    set(CMAKE_CROSSCOMPILING_EMULATOR "${NOSTACK}" run "--board=${NOSTACK_BOARD}")
else()
    # CMake's test programs do not know the linker script.
    set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
endif()
