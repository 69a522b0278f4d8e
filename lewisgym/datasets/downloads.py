"""Other people's files, which are downloaded on first need and never shipped."""

import os
from pathlib import Path

from lewisgym import checks

GITHUB = "https://raw.githubusercontent.com"
"""A file's address there goes on with the repository, the commit and the path."""


def downloaded(title: str, url: str, sha256: str, subfolder: str = "", download: bool = True) -> Path:
    """Return a file's path in `$LEWISGYM_DATA` or the user's cache, after downloading it if it is not there.

    A download is kept only if it has this checksum. A file that the user put there is taken as it is.
    """
    import pooch

    folder = Path(os.environ.get("LEWISGYM_DATA") or pooch.os_cache("lewisgym")).expanduser().absolute()
    path = folder / subfolder / url.rpartition("/")[2]
    if not path.is_file():
        if not checks.flag("download", download):
            raise FileNotFoundError(f"{path} is missing; pass download=True to get {title}")
        try:
            pooch.retrieve(url, f"sha256:{sha256}", path.name, path.parent)
        except (OSError, ValueError) as error:
            cause = "its checksum was wrong" if type(error) is ValueError else type(error).__name__
            raise OSError(
                f"could not download {title} ({cause}); get {path.name} from {url} and put it in {path.parent}"
            ) from error
    return path
