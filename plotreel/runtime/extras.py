"""Parts of plotreel that need more packages than a film does."""

import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from plotreel.errors import Refused


def _install_command(extra: str) -> str:
    """It names the packages, since plotreel may have come from a folder or a URL that is not known here."""
    from importlib.metadata import requires

    marker = f'; extra == "{extra}"'
    packages = [line.removesuffix(marker) for line in requires("plotreel") or [] if line.endswith(marker)]
    command = shlex.join([sys.executable, "-m", "pip", "install", *packages])
    if extra == "otio":
        # Its build would pick the first Python on the path.
        return f"CMAKE_ARGS={shlex.quote(shlex.quote(f'-DPYTHON_EXECUTABLE={sys.executable}'))} {command}"
    return command


@contextmanager
def needing(extra: str, feature: str) -> Iterator[None]:
    """Goes around the imports that an extra provides."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise Refused(
            f"{feature} needs plotreel's `{extra}` extra. Run: {_install_command(extra)}", "NO_EXTRA"
        ) from error
