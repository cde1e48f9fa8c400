"""Arguments that `init` and `extract` read alike."""

from stages.parse.countries import customs
from stages.spec.errors import UsageError


def check_country(country: str | None) -> None:
    if country and not customs(country).currency:
        raise UsageError(f"--country: '{country}' is no country code such as DE, GB or US.")


def is_url(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))
