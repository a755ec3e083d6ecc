"""Compiles the CUDA C on standard input with a real NVRTC, and prints its PTX. Usage: nvrtc.py LIBRARY OPTION..."""

import ctypes
import sys


def main() -> int:
    nvrtc = ctypes.CDLL(sys.argv[1])
    options = [option.encode() for option in sys.argv[2:]]
    program = ctypes.c_void_p()
    nvrtc.nvrtcCreateProgram(ctypes.byref(program), sys.stdin.buffer.read(), None, 0, None, None)
    status: int = nvrtc.nvrtcCompileProgram(program, len(options), (ctypes.c_char_p * len(options))(*options))
    for part, stream in (("ProgramLog", sys.stderr), ("PTX", sys.stdout)):
        size = ctypes.c_size_t()
        nvrtc[f"nvrtcGet{part}Size"](program, ctypes.byref(size))
        text = ctypes.create_string_buffer(size.value)
        nvrtc[f"nvrtcGet{part}"](program, text)
        stream.write(text.value.decode())
    return status


if __name__ == "__main__":
    sys.exit(main())
