"""From an operator's payload to its accelerator and the commands that it runs."""

import struct
from typing import NamedTuple

from ...._core.wording import count

U55, U65, U85 = "u55", "u65", "u85"
_PRODUCTS = (U55, U65, U85)
STOP, CONV, DEPTHWISE, POOL, ELEMENTWISE, RESIZE = 0, 2, 3, 5, 6, 7
DMA_START, DMA_WAIT, KERNEL_WAIT, BRANCH = 0x10, 0x11, 0x12, 0x4100
_IRQ, _PMU_MASK = 1, 0x13
_OF_EVERY_NPU = frozenset({
    STOP, _IRQ, CONV, DEPTHWISE, POOL, ELEMENTWISE, DMA_START, DMA_WAIT, KERNEL_WAIT, _PMU_MASK,
})  # fmt: skip
_SHORT_REGISTERS, _LONG_REGISTERS = 0x01, 0x40
"""The high byte of the codes that set a register: to their own value, or to the next word."""
_CONFIGURE, _RUN, _IDLE = 1, 2, (3, 4, 5)
"""The actions of a COP1 payload."""


class MalformedError(Exception):
    """The driver or the NPU would refuse the payload. The argument says why."""


class UndecidableError(Exception):
    """The payload uses something whose meaning we do not know. The argument names it."""


class Accelerator(NamedTuple):
    product: str
    macs: int
    internal_bytes: int

    @classmethod
    def of(cls, configuration: int) -> "Accelerator":
        number, macs = configuration >> 28, 1 << (configuration & 0xF)
        if number >= len(_PRODUCTS):
            raise UndecidableError(f"its accelerator is of an unknown product, number {number}")
        product, kibibytes = _PRODUCTS[number], configuration >> 8 & 0xFF
        cores = 2 if (product, macs) == (U65, 512) else 1
        return cls(product, macs, 2048 if product == U85 else kibibytes * 1024 // cores)

    @property
    def name(self) -> str:
        return f"ethos-{self.product}-{self.macs}"

    @property
    def address_bits(self) -> int:
        return 32 if self.product == U55 else 40


class Payload(NamedTuple):
    accelerator: Accelerator
    stream: bytes
    has_separate_io: bool = False


class Command(NamedTuple):
    """A command that does something, with the registers that were set since the one before."""

    offset: int
    code: int
    value: int
    settings: dict[int, int]


def unpacked(data: bytes) -> Payload:
    try:
        if data[:4] == b"COP1":
            return _first_format(data)
        if data[:4] == b"COP2":
            return _second_format(data)
    except struct.error:
        raise MalformedError(f"its header breaks off after {count(len(data), 'byte')}") from None
    raise MalformedError(f"it starts with [{data[:4].hex(' ')}], and not with 'COP1' or 'COP2'")


def _first_format(data: bytes) -> Payload:
    at, configuration = 4, None
    while True:
        action, high, low = struct.unpack_from("<BBH", data, at)
        if action == _RUN:
            break
        if action == _CONFIGURE:
            (configuration,) = struct.unpack_from("<I", data, at + 4)
        elif action not in _IDLE:
            raise MalformedError(f"its header has the unknown action {action}, at byte {at:,}")
        at += 12 if action == _CONFIGURE else 4
    if configuration is None:
        raise MalformedError("its header names no accelerator")
    end = at + 4 + 4 * (high << 16 | low)
    return Payload(Accelerator.of(configuration), _stream(data, at + 4, end))


def _second_format(data: bytes) -> Payload:
    length, skipped, configuration, features = struct.unpack_from("<20xII12xI4xI", data)
    stream = _stream(data, 28 + skipped, 24 + length)
    return Payload(Accelerator.of(configuration), stream, has_separate_io=bool(features & 2))


def _stream(data: bytes, start: int, end: int) -> bytes:
    if not start <= end <= len(data):
        where = f"from byte {start:,} to {end:,}, and the payload has {len(data):,}"
        raise MalformedError(f"its header says that the stream runs {where}")
    return data[start : end - (end - start) % 4]


def commands(payload: Payload) -> list[Command]:
    """List the commands that run, up to the first STOP."""
    product, found, settings = payload.accelerator.product, [], dict[int, int]()
    known = _OF_EVERY_NPU | ({RESIZE, BRANCH} if product == U85 else set())
    widest = (1 << payload.accelerator.address_bits) - 1
    words = enumerate(struct.iter_unpack("<HH", payload.stream))
    for number, (code, value) in words:
        if code >> 8 == _SHORT_REGISTERS:
            settings[code] = value
        elif code >> 8 == _LONG_REGISTERS:
            _, (low, high) = next(words, (0, (0, 0)))
            settings[code] = (value << 32 | high << 16 | low) & widest
        elif code in known:
            found.append(Command(4 * number, code, value, settings))
            if code == STOP:
                return found
            if code == BRANCH:
                next(words, None)
            settings = {}
        else:
            name = payload.accelerator.name
            raise MalformedError(f"the code {code:#x} at {4 * number:#x} is no command of {name}")
    raise MalformedError(f"its stream of {count(len(payload.stream), 'byte')} has no STOP")
