"""Downloads a model's files from Hugging Face, carrying on where an earlier attempt ended. For the heavy worker."""

import hashlib
from collections.abc import Iterator
from http import HTTPStatus
from pathlib import Path

from huggingface_hub import constants, get_session, hf_hub_url

from memory.models.catalogue import Model, SourceFile
from memory.models.errors import ModelUnavailable

# Counted only while no new byte arrives, so a link that keeps dropping still gets there.
MAX_STALLED_ATTEMPTS = 2


class _Interrupted(Exception):
    """The network failed, as opposed to the disk."""


def download(model: Model, folder: Path) -> None:
    """Completes every file of `model` in `folder` and checks its hash.

    Raises:
        ModelUnavailable: if the hub cannot be reached, refuses, or sends something else.
        OSError: if the folder cannot be written.
    """
    for file in model.files:
        target = folder / file.name
        resumed = target.exists()
        _complete(model, file, target)
        if _discard_if_wrong(file, target) and resumed:
            # A power cut can leave rubbish in the part that was kept.
            _complete(model, file, target)
            _discard_if_wrong(file, target)
        if not target.exists():
            raise ModelUnavailable(
                f"The download of the {model.title} is not the published file ({file.name} has the wrong SHA-256); "
                "check for a proxy or a Wi-Fi login page, and try again."
            )


def _discard_if_wrong(file: SourceFile, target: Path) -> bool:
    with target.open("rb") as stream:
        wrong = hashlib.file_digest(stream, "sha256").hexdigest() != file.sha256
    if wrong:
        target.unlink()
    return wrong


def _complete(model: Model, file: SourceFile, target: Path) -> None:
    target.touch()
    stalled = furthest = 0
    while (furthest := max(furthest, target.stat().st_size)) < file.size:
        try:
            _receive(model, file, target)
        except _Interrupted as error:
            stalled = 0 if target.stat().st_size > furthest else stalled + 1
            if stalled == MAX_STALLED_ATTEMPTS:
                raise ModelUnavailable(
                    f"The {model.title} could not be downloaded from {constants.ENDPOINT} ({error}); "
                    "check the network, and the download will carry on where it stopped."
                ) from error
        else:
            return


def _receive(model: Model, file: SourceFile, target: Path) -> None:
    offset = target.stat().st_size
    with target.open("ab") as stream:
        for position, chunk in _chunks(model, file, offset):
            if position < stream.tell():  # the server ignored the range
                stream.seek(position)
                stream.truncate()
            stream.write(chunk)
            if stream.tell() > file.size:
                return


def _chunks(model: Model, file: SourceFile, offset: int) -> Iterator[tuple[int, bytes]]:
    """Yields the file from `offset` or earlier, each piece with its position."""
    # hf_hub_download would throw a cut download away, and this may be 800 MB over poor Wi-Fi.
    url = hf_hub_url(model.repository, file.path, revision=model.revision)
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={offset}-"} if offset else {})
    try:
        with get_session().stream(
            "GET", url, headers=headers, follow_redirects=True, timeout=constants.HF_HUB_DOWNLOAD_TIMEOUT
        ) as response:
            status = response.status_code
            if status in (HTTPStatus.OK, HTTPStatus.PARTIAL_CONTENT):
                position = offset if status == HTTPStatus.PARTIAL_CONTENT else 0
                for chunk in response.iter_bytes():
                    yield position, chunk
                    position += len(chunk)
                return
    except Exception as error:  # which HTTP library raises depends on the version of huggingface_hub
        raise _Interrupted(str(error) or type(error).__name__) from error
    raise ModelUnavailable(
        f"{constants.ENDPOINT} refused the download of the {model.title} with status {status}; "
        "try again later, or name a mirror in HF_ENDPOINT."
    )
