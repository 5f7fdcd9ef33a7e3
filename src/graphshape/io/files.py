"""A file's bytes and text, within limits."""

import sys
import unicodedata
from pathlib import Path
from typing import IO

import pyarrow as pa

from graphshape.errors import InputError, quoted
from graphshape.io.table import FilePath

STANDARD_INPUT = "-"
ALWAYS_UNPACKED, LARGEST_RATIO, MOST_UNPACKED = 1 << 28, 200, 8 << 30
BLOCK = 1 << 24


def suffix_of(path: FilePath) -> str:
    """In lower case, and without a last `.gz`."""
    return Path(str(path).lower().removesuffix(".gz")).suffix


def check_unpacked(size: int, packed: int) -> None:
    if size > min(MOST_UNPACKED, max(ALWAYS_UNPACKED, LARGEST_RATIO * packed)):
        raise InputError(
            f"It unpacks to over {LARGEST_RATIO} times its size, or over {MOST_UNPACKED >> 30} GB. "
            "If that is intended, unpack it first."
        )


def unpacked(file: IO[bytes], name: FilePath) -> bytes:
    """A file's content, unpacked if its name ends in .gz."""
    content = file.read()
    if not str(name).lower().endswith(".gz"):
        return content
    packed = pa.BufferReader(content)
    stream, blocks = pa.input_stream(packed, compression="gzip"), []
    while block := stream.read(BLOCK):
        blocks.append(block)
        check_unpacked(sum(map(len, blocks)), packed.tell())
    return b"".join(blocks)


def read_bytes(path: FilePath) -> bytes:
    if path == STANDARD_INPUT or path == Path(STANDARD_INPUT):
        return sys.stdin.buffer.read()
    try:
        with Path(path).open("rb") as file:
            return unpacked(file, path)
    except FileNotFoundError:
        raise InputError("There is no such file. Check the path.") from None
    except OSError as error:
        raise InputError(f"The file cannot be read ({error.strerror or error}).") from None


def as_utf8(data: bytes, encoding: str) -> bytes:
    """Without a byte-order mark, and with one spelling of each accented letter."""
    if encoding == "utf-8" and data.isascii() and b"\0" not in data:
        return data
    try:
        text = data.decode(encoding).removeprefix("\ufeff")
    except LookupError:
        raise InputError(f"{quoted(encoding)} is not an encoding. Correct --encoding.") from None
    except UnicodeError:
        text = "\0"
    if "\0" in text:
        raise InputError(
            f"This is not {encoding} text. Save it in UTF-8, or name its encoding with "
            "--encoding, such as cp1252 or utf-16."
        )
    return unicodedata.normalize("NFC", text).encode(errors="replace")
