"""Keeps the keys in a source's URL out of everything that is stored or shown.

Inside the program a key is always its placeholder, `${NAME}`. The HTTP client puts the value in as
a request leaves, and takes it out of the reply, so no other code has to know about keys.
"""

import hashlib
import os
import re
from urllib.parse import parse_qsl, quote, unquote, urlsplit

PLACEHOLDER = re.compile(r"\$\{(\w+)\}")
QUERY_IN_TEXT = re.compile(r"(https?://[^\s?]+)\?[^\s`]*[^\s`.,:;)]", re.IGNORECASE)
# A query parameter with such a name holds a key, even if the user wrote its value out.
KEY_PARAMETER = re.compile(
    r"(\w+_|api|access|auth)?(key|token|secret|password|signature)", re.IGNORECASE
)
# A very short value, a number or date, or a plain word could also be a price or a town on the page.
ORDINARY_TEXT = re.compile(r".{0,5}|[\d.,/-]{0,11}|[^\d_]{0,15}")


def source_name(url: str) -> str:
    """The URL with a short hash in place of its query, so that two searches stay distinct."""
    address, _, query = url.partition("?")
    return f"{address}#{hashlib.sha256(query.encode()).hexdigest()[:6]}" if query else url


def without_queries(message: str) -> str:
    return QUERY_IN_TEXT.sub(r"\1", message)


def expand(text: str) -> str:
    """Fill in each `${NAME}` from the environment. Raises KeyError for one that is not set."""
    return PLACEHOLDER.sub(lambda match: _variable(match[1]), text)


def _variable(name: str) -> str:
    if not (value := os.environ.get(name, "").strip()):
        raise KeyError(name)
    return value


class UrlKeys:
    """The keys of one source's URL. Raises KeyError if it names a variable that is not set."""

    def __init__(self, url: str) -> None:
        self.values = {name: unquote(_variable(name)) for name in PLACEHOLDER.findall(url)}
        # parse_qsl would read a plus sign, which is common in keys, as a space.
        for parameter, value in parse_qsl(urlsplit(url).query.replace("+", "%2B")):
            name = re.sub(r"\W", "_", parameter)
            if KEY_PARAMETER.fullmatch(name) and "{" not in value and not _is_ordinary(value):
                self.values.setdefault(name, value)
        longest_first = sorted(self.values.items(), key=lambda item: -len(item[1]))
        self.patterns = {f"${{{name}}}": _pattern(name, key, url) for name, key in longest_first}

    def reveal(self, text: str) -> str:
        """Put the values in. Other variables stay as they are, so a site cannot ask for them."""
        for name, value in self.values.items():
            for placeholder in (f"${{{name}}}", f"%24%7B{name}%7D"):  # as written, and re-encoded
                text = text.replace(placeholder, quote(value))
        return text

    def hide(self, text: str) -> str:
        for placeholder, pattern in self.patterns.items():
            text = pattern.sub(placeholder, text)
        return text


def _is_ordinary(value: str) -> bool:
    return bool(ORDINARY_TEXT.fullmatch(value))


def _pattern(name: str, value: str, url: str) -> re.Pattern[str]:
    """Matches a key anywhere. A value like ordinary text must stand as it does in the URL."""
    spellings = "".join(map(_spellings, value))
    if not _is_ordinary(value):
        return re.compile(spellings)
    before_value = url.partition(f"${{{name}}}")[0]
    parameter_or_folder = re.split(r"[?&/](?=.)", before_value)[-1]
    return re.compile(rf"(?<={re.escape(parameter_or_folder)}){spellings}(?!\w)")


def _spellings(character: str) -> str:
    """A pattern for the character as URLs, JSON and HTML may escape it."""
    if character.isascii() and character.isalnum():
        return character
    code = ord(character)
    percent_encoded = "".join(f"%(?:25)?{byte:02x}" for byte in character.encode())
    escapes = [percent_encoded, rf"\\u{code:04x}", f"&#x0*{code:x};", f"&#0*{code};"]
    if character == "&":
        escapes.append("&amp;")
    return rf"(?i:{'|'.join(escapes)}|\\?{re.escape(character)})"
