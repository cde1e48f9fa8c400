"""What each stage was last made from, and the content digests that tell when that changes."""

import hashlib
import os
import stat
import time
from pathlib import Path

import msgspec
from msgspec import Struct

Digests = dict[str, str | None]  # name -> digest; None for a file that is not there

# FAT stores times to two seconds, so a younger file could change again and keep its timestamp.
MIN_AGE_TO_CACHE_NS = 2_000_000_000


class Record(Struct):
    settings: dict[str, str]
    code: Digests
    inputs: Digests
    outputs: Digests = {}
    rows_in: int | None = None
    rows_out: int | None = None
    seconds: float = 0
    started: float = 0  # by the clock, which may have been wrong
    expires: float | None = None
    finished: bool = False

    def rows(self) -> str:
        counts = [f"{count:,}" for count in (self.rows_in, self.rows_out) if count is not None]
        return f"{' -> '.join(counts)} rows" if counts else ""


class Manifest(Struct):
    stages: dict[str, Record] = {}
    known_files: dict[str, tuple[str, str]] = {}  # path -> stat signature, digest

    def digest(self, root: Path, name: str) -> str | None:
        """The hash of a file's content or of a folder's names, cached until the file changes."""
        path = os.path.join(root, name)  # pathlib would slow an up-to-date run by a tenth.
        try:
            status = os.stat(path)
        except (FileNotFoundError, NotADirectoryError):
            return None
        # An edit can restore the size and mtime, but never the ctime.
        signature = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"
        known_signature, digest = self.known_files.get(path, ("", ""))
        if signature == known_signature:
            return digest
        if stat.S_ISDIR(status.st_mode):
            digest = digest_of(sorted(os.listdir(path)))
        else:
            with open(path, "rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()[:32]
        if time.time_ns() - status.st_ctime_ns > MIN_AGE_TO_CACHE_NS:
            self.known_files[path] = signature, digest
        return digest


def digest_of(value: object) -> str:
    return hashlib.sha256(msgspec.json.encode(value, order="sorted")).hexdigest()[:32]


def read_manifest(artifacts: Path) -> Manifest:
    try:
        return msgspec.json.decode((artifacts / "manifest.json").read_bytes(), type=Manifest)
    except (OSError, ValueError):  # missing or damaged: every stage is simply made again
        return Manifest()


def write_manifest(manifest: Manifest, artifacts: Path) -> None:
    draft = artifacts / ".manifest.json"
    draft.write_bytes(msgspec.json.format(msgspec.json.encode(manifest), indent=1))
    draft.replace(artifacts / "manifest.json")
