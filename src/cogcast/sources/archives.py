"""Zip archives, listed as a stream.

An ADNI download has millions of members. `zipfile` holds an object for each and must parse them all to read
one, which costs gigabytes when indexing and seconds in every job. Here the central directory is read entry by
entry, and a job reads only the stretch of it that lists its own scan. `zipfile` still does the unpacking.
"""

import struct
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

from cogcast.errors import StudyError

_END = struct.Struct("<4s8xII2x")
_END64 = struct.Struct("<4s36xQQ")
_LOCATOR_SIZE = 20
_ENTRY = struct.Struct("<4s4xHH4xIIIHHH8xI")
_LOCAL = struct.Struct("<4s22xHH")
_IN_EXTRA = 0xFFFFFFFF
_ENCRYPTED = 0x1

Span = tuple[int, int]


class Member(NamedTuple):
    name: str
    crc: int
    size: int
    packed_size: int
    method: int
    offset: int
    span: Span
    """Where its entry lies in the archive."""


def _damaged(path: Path) -> StudyError:
    return StudyError(f"{path} is truncated or is not a zip file. Download it again, or move it away.")


def _directory(file: BinaryIO, path: Path) -> Span:
    length = file.seek(0, 2)
    file.seek(max(length - 66_000, 0))  # the end records, and the longest possible comment
    tail = file.read()
    at = tail.rfind(b"PK\x05\x06")
    if at < 0 or at + _END.size > len(tail):
        raise _damaged(path)
    _, size, start = _END.unpack_from(tail, at)
    at64 = at - _LOCATOR_SIZE - _END64.size
    if at64 >= 0 and tail.startswith(b"PK\x06\x06", at64):
        _, size, start = _END64.unpack_from(tail, at64)
    return start, start + size


def _widen(extra: bytes, *values: int) -> list[int]:
    """Replace the values that overflowed 32 bits by those of the Zip64 field."""
    while not extra.startswith(b"\x01\x00"):
        extra = extra[4 + struct.unpack_from("<2xH", extra)[0] :]
    wide = iter(struct.unpack_from(f"<4x{values.count(_IN_EXTRA)}Q", extra))
    return [next(wide) if value == _IN_EXTRA else value for value in values]


def members(path: Path, span: Span | None = None) -> Iterator[Member]:
    """The files of an archive, or of one stretch of its directory."""
    with path.open("rb", buffering=2**20) as file:
        at, end = span or _directory(file, path)
        file.seek(at)
        while at < end:
            try:
                mark, flags, method, crc, packed, size, name_size, extra_size, comment_size, offset = _ENTRY.unpack(
                    file.read(_ENTRY.size)
                )
                rest = file.read(name_size + extra_size + comment_size)
                if _IN_EXTRA in (size, packed, offset):
                    size, packed, offset = _widen(rest[name_size:][:extra_size], size, packed, offset)
            except struct.error:
                raise _damaged(path) from None
            if mark != b"PK\x01\x02":
                raise _damaged(path)
            if flags & _ENCRYPTED:
                raise StudyError(f"{path} is protected by a password. Unpack it first.")
            name = rest[:name_size].decode("utf-8", "replace").replace("\\", "/")
            start, at = at, at + _ENTRY.size + len(rest)
            if not name.endswith("/"):
                yield Member(name, crc, size, packed, method, offset, (start, at))


def read(path: Path, member: Member) -> bytes:
    """A member's content, checked against its CRC and never longer than its stated size."""
    info = zipfile.ZipInfo(member.name)
    info.compress_type, info.CRC = member.method, member.crc
    info.file_size, info.compress_size = member.size, member.packed_size
    with path.open("rb") as file:
        file.seek(member.offset)
        try:
            _, name_size, extra_size = _LOCAL.unpack(file.read(_LOCAL.size))
            file.seek(name_size + extra_size, 1)
            return zipfile.ZipExtFile(file, "r", info).read(member.size)
        except (struct.error, zlib.error, EOFError, NotImplementedError) as error:
            raise zipfile.BadZipFile(str(error)) from error
