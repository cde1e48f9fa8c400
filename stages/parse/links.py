"""The parts of a link that do not say which page it leads to."""

import re
from urllib.parse import urlsplit

# These change from visit to visit, and would make an old listing look changed.
TRACKING = re.compile(
    r"(utm_\w+|gclid|fbclid|(php|j)?sess(ion)?_?id|search_?id|tracking_?id|position)=", re.I
)


def without_tracking(url: str) -> str:
    parts = urlsplit(url)
    query = "&".join(pair for pair in parts.query.split("&") if not TRACKING.match(pair))
    path = re.sub(r"(?i);jsessionid=[^/]*", "", parts.path)
    return parts._replace(path=path, query=query).geturl()
