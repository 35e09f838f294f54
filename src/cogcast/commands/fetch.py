"""`cogcast fetch`: download the files of IDA's URL list. Run it again to resume."""

import re
import zipfile
import zlib
from collections import Counter
from http import HTTPStatus
from pathlib import Path
from urllib.parse import unquote, urlsplit

import requests
from rich.progress import (
    BarColumn,
    DownloadColumn,
    Progress,
    TextColumn,
    TimeRemainingColumn,
    TransferSpeedColumn,
)

from cogcast import files
from cogcast.config import loading
from cogcast.errors import StudyError

STALLS = 3  # attempts in a row that bring no byte
TIMEOUT_S = 120


def _name(url: str) -> str:
    parts = urlsplit(url)
    last = parts.query.rpartition("=")[2] if ".zip" in parts.query.rpartition("=")[2] else parts.path
    return re.sub(r"[^\w .,()-]", "_", re.split(r"[/\\]", unquote(last))[-1]).lstrip(".") or "download"


def targets(urls: list[str], folder: Path, earlier: dict[str, str]) -> dict[str, Path]:
    """A file for each URL. IDA reuses names, so one that another URL has, or has had, gets a mark."""
    names = {url: _name(url) for url in urls}
    counts = Counter(names.values())
    for url, name in names.items():
        if url in earlier:
            names[url] = earlier[url]
        elif counts[name] > 1 or name in earlier.values() or (folder / name).exists():
            names[url] = f"{Path(name).stem}-{zlib.crc32(url.encode()):08x}{Path(name).suffix}"
    return {url: folder / name for url, name in names.items()}


def _continue(url: str, part: Path, progress: Progress, name: str) -> None:
    have = part.stat().st_size
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={have}-"} if have else {})
    with requests.get(url, headers=headers, stream=True, timeout=TIMEOUT_S) as response:
        if response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            return
        response.raise_for_status()
        have = have if response.status_code == HTTPStatus.PARTIAL_CONTENT else 0
        length = response.headers.get("Content-Length")
        bar = progress.add_task(name, completed=have, total=have + int(length) if length else None)
        with part.open("ab" if have else "wb") as file:
            for chunk in response.iter_content(2**16):
                progress.advance(bar, file.write(chunk))


def download(url: str, target: Path, progress: Progress) -> None:
    part, stalls = target.with_name(f".{target.name}.part"), 0
    part.touch()
    most = part.stat().st_size
    while True:
        try:
            _continue(url, part, progress, target.name)
            break
        except requests.RequestException as error:
            stalls = 0 if part.stat().st_size > most else stalls + 1
            most = max(most, part.stat().st_size)
            if stalls == STALLS or (error.response is not None and error.response.status_code < 500):
                raise StudyError(f"{target.name}: {error}") from None
    if target.suffix == ".zip" and not zipfile.is_zipfile(part):
        part.unlink()
        raise StudyError(f"{target.name}: what came is not a zip file")
    part.replace(target)


def run(url_list: Path) -> None:
    source = loading.read(Path("config.yaml")).get("source")
    if not isinstance(source, dict) or "path" not in source:
        raise StudyError("config.yaml names no source.path to download into")
    urls = list(
        dict.fromkeys(re.findall(r"https?://[^\"\r\n\t]*[^\"\s,;]", url_list.read_text("utf-8-sig", "replace")))
    )
    if not urls:
        raise StudyError(f"{url_list} holds no URL")
    folder = Path(source["path"]).expanduser()
    memory = folder / ".fetched.json"
    earlier = files.read_json(memory) if memory.exists() else {}
    planned = targets(urls, folder, earlier)
    files.write_json(earlier | {url: target.name for url, target in planned.items()}, memory)
    problems = []
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        DownloadColumn(),
        TransferSpeedColumn(),
        TimeRemainingColumn(),
    )
    with Progress(*columns) as progress:
        for url, target in planned.items():
            try:
                if not target.exists():
                    download(url, target, progress)
            except StudyError as error:
                problems.append(f"\n  {error}")
    if problems:
        raise StudyError(
            f"{len(problems)} of {len(planned)} files did not come:{''.join(problems)}\n"
            "IDA's links expire, and work only from the address that asked for them."
        )
    print(f"{len(planned)} files are in {folder}")
