"""Objects in S3, with the part of pathlib's interface that plotreel uses."""

import errno
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cache
from pathlib import Path, PurePosixPath
from typing import IO, Any, Literal, NamedTuple

from plotreel.errors import BadInput, Refused, Unavailable
from plotreel.runtime.extras import needing
from plotreel.runtime.settings import settings


class Stat(NamedTuple):
    st_size: int
    st_mtime_ns: int
    st_dev: int = 0

    @classmethod
    def of(cls, meta: Any) -> Stat:
        # A listing may give fractions of a second, which a header never does.
        return cls(meta["size"], int(meta["last_modified"].timestamp()) * 10**9)


def _region_of(bucket: str) -> str:
    """S3 sends a request in the wrong region away, and does not say where to. Anyone may ask it beforehand."""
    import httpx2

    given = settings()
    endpoint = given.s3_endpoint.rstrip("/") or f"https://s3.{given.s3_region or 'us-east-1'}.amazonaws.com"
    with suppress(httpx2.HTTPError):
        return str(httpx2.head(f"{endpoint}/{bucket}", timeout=5).headers.get("x-amz-bucket-region", given.s3_region))
    return given.s3_region


@cache
def _bucket(name: str) -> Any:
    from obstore.store import S3Store

    given = settings()
    options: dict[str, Any] = {"endpoint": given.s3_endpoint}
    if given.s3_access_key and given.s3_secret_key:
        options["access_key_id"] = given.s3_access_key.get_secret_value()
        options["secret_access_key"] = given.s3_secret_key.get_secret_value()
    elif not given.s3_cloud_credentials:
        raise Refused("S3 needs PLOTREEL_S3_ACCESS_KEY and PLOTREEL_S3_SECRET_KEY on the server.", "NO_S3")
    options["region"] = _region_of(name)
    return S3Store(
        name,
        # A stream lasts as long as ffmpeg takes over it, so only a stall counts.
        client_options={"allow_http": given.s3_endpoint.startswith("http:"), "timeout": "7d", "read_timeout": "60s"},
        retry_config={"max_retries": 4, "retry_timeout": timedelta(seconds=10)},
        **{key: value for key, value in options.items() if value},
    )


@dataclass(frozen=True, order=True)
class Object:
    """A key, or a prefix that stands for a folder. Keys are written as they are, with no escapes."""

    uri: str
    listed: Stat | None = field(default=None, compare=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "uri", self.uri.rstrip("/"))
        if not re.fullmatch(r"s3://[a-z0-9][a-z0-9.-]+(/(?!\.\.?(/|$))[^/\x00-\x1f\x7f]+)*", self.uri):
            raise BadInput(f"{self.uri!r} must be s3://BUCKET/KEY, with no empty, . or .. part.", "URI")

    def __str__(self) -> str:
        return self.uri

    as_uri = __str__

    @property
    def _path(self) -> PurePosixPath:
        return PurePosixPath(self.uri.removeprefix("s3:/"))

    @property
    def parts(self) -> tuple[str, ...]:
        return self._path.parts

    @property
    def name(self) -> str:
        return self._path.name

    @property
    def stem(self) -> str:
        return self._path.stem

    @property
    def suffix(self) -> str:
        return self._path.suffix

    @property
    def parent(self) -> Object:
        return Object(f"s3:/{self._path.parent}")

    def joinpath(self, *names: str) -> Object:
        return Object("/".join([self.uri, *names]))

    def __truediv__(self, name: str) -> Object:
        return self.joinpath(name)

    def with_name(self, name: str) -> Object:
        return self.parent / name

    def with_suffix(self, suffix: str) -> Object:
        return self.with_name(self.stem + suffix)

    def resolve(self) -> Object:
        return self

    @contextmanager
    def _call(self) -> Iterator[tuple[Any, str]]:
        with needing("s3", "S3"):
            from obstore import exceptions

        try:
            yield _bucket(self.parts[1]), "/".join(self.parts[2:])
        except FileNotFoundError, exceptions.NotFoundError:
            raise FileNotFoundError(errno.ENOENT, "No such object", self.uri) from None
        except exceptions.AlreadyExistsError, exceptions.PreconditionError:
            raise FileExistsError(errno.EEXIST, "It exists", self.uri) from None
        except exceptions.InvalidPathError as error:
            cause = str(error).splitlines()[0]
            raise BadInput(
                f"{self} cannot be read. {cause}. Rename that key, or name a prefix without it.", "URI"
            ) from error
        except exceptions.BaseError as error:
            if "redirect" in str(error):
                raise Refused(f"{self} is in another region. Name it in PLOTREEL_S3_REGION.", "S3_REGION") from error
            if re.search(r"status code: 4\d\d|lacked", str(error)):
                raise PermissionError(errno.EACCES, "S3 refuses the keys, or has no such bucket", self.uri) from error
            raise Unavailable(f"S3 does not answer for {self}. Check PLOTREEL_S3_ENDPOINT.", "S3_DOWN") from error

    def stat(self) -> Stat:
        with self._call() as (bucket, key):
            return self.listed or Stat.of(bucket.head(key))

    def is_file(self) -> bool:
        try:
            return len(self.parts) > 2 and bool(self.stat())
        except FileNotFoundError:
            return False

    exists = is_file

    def is_dir(self) -> bool:
        return any(self.descendants())

    def _listed(self, meta: Any) -> Object:
        return Object(f"s3://{self.parts[1]}/{meta['path']}", Stat.of(meta))

    def descendants(self) -> Iterator[Object]:
        with self._call() as (bucket, key):
            for page in bucket.list(key or None, chunk_size=1000):
                yield from map(self._listed, page)

    def iterdir(self) -> Iterator[Object]:
        with self._call() as (bucket, key):
            return map(self._listed, bucket.list_with_delimiter(key or None)["objects"])

    def chunks(self, start: int = 0) -> Iterator[bytes]:
        with self._call() as (bucket, key):
            yield from bucket.get(key, options={"range": {"offset": start}} if start else {}).stream(2**18)

    def read_range(self, start: int, end: int) -> bytes:
        with self._call() as (bucket, key):
            return bytes(bucket.get_range(key, start=start, end=end)) if start < end else b""

    def open(self, mode: Literal["rb"]) -> IO[bytes]:
        return io.BufferedReader(_Reader(self), 2**18)

    def read_bytes(self) -> bytes:
        return b"".join(self.chunks())

    def put(self, file: Path, replace: bool = True) -> None:
        """It appears whole or not at all."""
        with self._call() as (bucket, key):
            # S3 takes 10,000 parts at most.
            part = max(5 * 2**20, file.stat().st_size // 9000)
            bucket.put(key, file, mode=None if replace else "create", chunk_size=part)

    def unlink(self, missing_ok: Literal[True]) -> None:
        with self._call() as (bucket, key):
            bucket.delete(key)


class _Reader(io.RawIOBase):
    def __init__(self, file: Object) -> None:
        self._file, self._size, self._at = file, file.stat().st_size, 0

    def readable(self) -> bool:
        return True

    seekable = readable

    def seek(self, offset: int, whence: int = 0) -> int:
        self._at = offset + (0, self._at, self._size)[whence]
        return self._at

    def readinto(self, buffer: Any) -> int:
        data = self._file.read_range(self._at, min(self._at + len(buffer), self._size))
        buffer[: len(data)] = data
        self._at += len(data)
        return len(data)
