"""A Sphinx extension: link the site to its repository, if the environment names one."""

import os

from sphinx.application import Sphinx
from sphinx.config import Config


def _url() -> str:
    server, name = (os.environ.get(f"GITHUB_{part}") for part in ("SERVER_URL", "REPOSITORY"))
    return f"{server}/{name}" if server and name else ""


def _add_buttons(app: Sphinx, config: Config) -> None:
    config.html_theme_options |= {
        "repository_url": _url(),
        "repository_branch": os.environ.get("GITHUB_REF_NAME", "main"),
        "use_repository_button": bool(_url()),
        "use_source_button": bool(_url()),
        "launch_buttons": {"colab_url": "https://colab.research.google.com"} if _url() else {},
    }


def _fill_in(app: Sphinx, page: str, source: list[str]) -> None:
    source[0] = source[0].replace("REPOSITORY_URL", _url())


def setup(app: Sphinx) -> dict[str, bool]:
    if _url():
        app.tags.add("hosted")  # for `{only}`: a local build has no address to install from
    app.connect("config-inited", _add_buttons)
    app.connect("source-read", _fill_in)
    return {"parallel_read_safe": True}
