"""Runs PTX or a cubin on the first NVIDIA GPU. Needs only the driver."""

import ctypes
import functools
import re
from ctypes import byref, c_size_t, c_uint64, c_void_p

SMALLEST_ALLOCATION = 2**20


@functools.cache
def driver():
    library = ctypes.CDLL("libcuda.so.1")
    status = library.cuInit(0) or library.cuCtxCreate_v2(byref(c_void_p()), 0, 0)
    assert not status, f"the GPU's driver failed to start, with status {status}"
    return library


def call(name, *arguments):
    status = getattr(driver(), name)(*arguments)
    assert not status, f"{name} failed with status {status}"


class Module:
    """Has the methods of the PTX interpreter's module, so one check serves both."""

    def __init__(self, code):
        self.text = code if isinstance(code, str) else ""
        self.handle = c_void_p()
        call("cuModuleLoadData", byref(self.handle), self.text.encode() or code)
        names = re.findall(r"(?m)^\.visible \.const .* (\w+)\[", self.text)
        self.symbols = {name: self.address_of(name) for name in names}

    def address_of(self, name):
        address = c_uint64()
        call("cuModuleGetGlobal_v2", byref(address), None, self.handle, name.encode())
        return address.value

    def allocate(self, data):
        address = c_uint64()
        call("cuMemAlloc_v2", byref(address), c_size_t(max(len(data), SMALLEST_ALLOCATION)))
        self.write(address.value, data)
        return address.value

    def write(self, address, data):
        call("cuMemcpyHtoD_v2", c_uint64(address), data, c_size_t(len(data)))
        call("cuCtxSynchronize")

    def read(self, address, size):
        data = ctypes.create_string_buffer(size)
        call("cuMemcpyDtoH_v2", data, c_uint64(address), c_size_t(size))
        return data.raw

    def launch(self, name, arguments, threads, blocks=1):
        """Returns when the kernel has finished. A narrow parameter reads its low bytes."""
        kernel = c_void_p()
        call("cuModuleGetFunction", byref(kernel), self.handle, name.encode())
        values = [c_uint64(argument) for argument in arguments]
        pointers = (c_void_p * len(values))(*map(ctypes.addressof, values))
        call("cuLaunchKernel", kernel, blocks, 1, 1, threads, 1, 1, 0, None, pointers, None)
        call("cuCtxSynchronize")
