"""Arguments that `init` and `extract` read alike."""

import argparse
import json
import re
from collections.abc import Mapping

from stages.parse.countries import country_defaults
from stages.spec.columns import RESERVED, STANDARD
from stages.spec.errors import UsageError


def check_country(country: str | None) -> None:
    if country and not country_defaults(country).currency:
        raise UsageError(f"--country: '{country}' is no country code such as DE, GB or US.")


def is_url(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


def add_example_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--example",
        action="append",
        default=[],
        metavar="FIELD=VALUE",
        help="a true value of one home on the page, as in price=349000; repeat it for each field",
    )


def by_field(option: str, pairs: list[str], sample: str) -> dict[str, str]:
    """The values of a repeated `--option FIELD=VALUE`."""
    values = {}
    for pair in pairs:
        field, _, value = (part.strip() for part in pair.partition("="))
        if not (field.isidentifier() and value) or (field in RESERVED and field not in STANDARD):
            raise UsageError(f"{option} '{pair}': write it like {option} {sample}.")
        if field in values:
            raise UsageError(f"{option}: {field} is given twice. Give each field once.")
        values[field] = value
    return values


def selectors_block(selectors: Mapping[str, str], indent: str = "") -> str:
    """The `selectors:` setting of a source, as YAML."""
    lines = [f"{indent}  {name}: {_quoted(text)}" for name, text in selectors.items()]
    return "\n".join([f"{indent}selectors:", *lines])


def _quoted(text: str) -> str:
    """Single quotes keep a selector's own double quotes readable."""
    is_simple = text.isprintable() and not re.search(r"['\u2028\u2029]", text)
    return f"'{text}'" if is_simple else json.dumps(text)
