"""What a robots.txt allows FairAsk (RFC 9309)."""

import re

from protego import Protego

PRODUCT_TOKEN = "FairAsk"
# A group is named by its product token: "FairAsk/0.1.0" names FairAsk, and "Fair" does not.
USER_AGENT_LINE = re.compile(r"^[ \t]*user[- ]?agent[ \t:]+([\w-]+).*", re.I | re.M)


class Robots:
    def __init__(self, text: str) -> None:
        lines = "\n".join(text.splitlines())
        self.rules = Protego.parse(USER_AGENT_LINE.sub(_exact_group, lines))
        self.crawl_delay = self.rules.crawl_delay(PRODUCT_TOKEN) or 0

    def allows(self, url: str) -> bool:
        return self.rules.can_fetch(url, PRODUCT_TOKEN)


def _exact_group(line: re.Match[str]) -> str:
    """Protego takes any prefix of our name for ours, so other groups get an unrelated name."""
    is_ours = line[1].lower() == PRODUCT_TOKEN.lower()
    return f"User-agent: {PRODUCT_TOKEN if is_ours else 'another-robot'}"
