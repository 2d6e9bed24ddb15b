"""What a config file says about the model, for the record."""

import base64
from pathlib import Path

import msgspec

from reportgen.errors import ReportgenError
from reportgen.options import ReviewOptions
from reportgen.result.review import About

_IMAGE_TYPES = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".svg": "svg+xml"}
_LOGO_KB = 150


def about(options: ReviewOptions) -> About:
    stated = msgspec.convert(options, About, from_attributes=True)
    return msgspec.structs.replace(stated, logo=_embedded(Path(options.logo))) if options.logo else stated


def _embedded(logo: Path) -> str:
    if logo.suffix.lower() not in _IMAGE_TYPES:
        raise ReportgenError(f"The logo {logo} must be a .png, .jpg or .svg file.")
    try:
        content = logo.read_bytes()
    except OSError as error:
        raise ReportgenError(f"Cannot read the logo {logo}: {error.strerror}.") from error
    if len(content) > _LOGO_KB * 1000:
        raise ReportgenError(f"The logo {logo} is over {_LOGO_KB} KB, and goes into every report. Scale it down.")
    return f"data:image/{_IMAGE_TYPES[logo.suffix.lower()]};base64,{base64.b64encode(content).decode()}"
