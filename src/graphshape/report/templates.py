"""A self-contained HTML page, in which users' text is escaped and only our script runs."""

import base64
import hashlib
from importlib.resources import files
from typing import Any

import jinja2

from graphshape.explain.facts import number
from graphshape.runtime.errors import printable
from graphshape.runtime.version import __version__

LONGEST_TEXT = 600


def rendered(template: str, title: str, **content: Any) -> bytes:
    script, style = (
        (files("graphshape.report") / f"page.{kind}").read_text("utf-8") for kind in ("js", "css")
    )
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("graphshape.report", ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_as_text,
    )
    environment.filters |= {
        "percent": "{:.1%}".format,
        "number": lambda v: number(v) if v == v else "none",
    }
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    assets = {"script": script, "digest": digest, "style": style, "version": __version__}
    return environment.get_template(template).render(title=title, **content, **assets).encode()


def _as_text(value: object) -> object:
    is_markup = hasattr(value, "__html__")
    return value if is_markup else printable(str(value)[:LONGEST_TEXT])
