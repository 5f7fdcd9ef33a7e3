"""A file's bytes and text, within limits."""

import gzip
import io
import sys
import unicodedata
import zlib
from compression import zstd
from pathlib import Path
from typing import IO, Any

from graphshape.io.table import FilePath
from graphshape.runtime.errors import InputError, quoted

STANDARD_INPUT = "-"
ALWAYS_UNPACKED, LARGEST_RATIO, MOST_UNPACKED = 1 << 28, 200, 8 << 30
BLOCK = 1 << 24
COMPRESSIONS: dict[str, Any] = {".gz": gzip, ".zst": zstd}
DAMAGE = (EOFError, OSError, zlib.error, zstd.ZstdError)


def suffix_of(path: FilePath) -> str:
    """The format's suffix in lower case, ignoring a last `.gz` or `.zst`."""
    name = Path(str(path).lower())
    return Path(name.stem).suffix if name.suffix in COMPRESSIONS else name.suffix


def check_unpacked(size: int, packed: int) -> None:
    if size > min(MOST_UNPACKED, max(ALWAYS_UNPACKED, LARGEST_RATIO * packed)):
        raise InputError(
            f"It unpacks to over {LARGEST_RATIO} times its size, or over {MOST_UNPACKED >> 30} GB. "
            "If that is intended, unpack it first."
        )


def unpacked(file: IO[bytes], name: FilePath) -> bytes:
    """A file's content, unpacked if its name ends in .gz or .zst."""
    content = file.read()
    if (compression := COMPRESSIONS.get(Path(name).suffix.lower())) is None:
        return content
    packed = io.BytesIO(content)
    stream, blocks = compression.open(packed), []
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
    except DAMAGE as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"The file cannot be read ({cause}).") from None


def as_utf8(data: bytes, encoding: str) -> bytes:
    """Re-encode text as UTF-8 in Unicode normal form C, without a byte-order mark."""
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
