"""The next page, the site's count of results, and why a page may have none."""

import json

import pytest

from stages.extract.reader import PageReader
from tests.extract.sites import STYLES, URL, page

STYLE = STYLES["captions above icons and figures"]


def read(after, url=URL):
    return PageReader("US").read(page(STYLE, range(3), after), url)


def links(*numbers, to="?page={}"):
    return "".join(f'<a href="{to.format(n)}">{n}</a> ' for n in numbers)


@pytest.mark.parametrize(
    ("pager", "target"),
    [
        ('<a rel="next" href="?x=2"></a>', "?x=2"),
        ('<a href="?x=0">« Zurück</a><a href="?x=2">Weiter »</a>', "?x=2"),
        ('<a href="?x=2" aria-label="Página siguiente"><svg></svg></a>', "?x=2"),
        ('<a href="?x=2">次へ</a>', "?x=2"),
        ('<a href="?x=2">Next 20</a>', "?x=2"),
        ('<div class="pager"><a href="?x=9">»</a><a href="?x=2">›</a></div>', "?x=2"),
        ('<ul class="pagination"><li class="next"><a href="?x=2"></a></li></ul>', "?x=2"),
        ('<a href="?cursor=abc">Load more</a>', "?cursor=abc"),
        (f"<p><b>1</b> {links(2, 3)}</p>", "?page=2"),
        (f"<p>{links(1, 2, to='?s={}')}<b>3</b> {links(4, to='?s={}')}</p>", "?s=4"),
        (f"<p>{links(1, 2, 3)}</p>", "?page=2"),
        (f'<p>{links(1)}<a class="is-active" href="?page=2">2</a>{links(3, 9)}</p>', "?page=3"),
        ('<p class="pager"><a href="/search">1</a><a href="?page=2">2</a></p>', "?page=2"),
        ('<p><a href="/search">1</a><i>2</i><a href="?start=40">3</a></p>', "?start=40"),
        (
            '<link rel="next" href="/all?page=2"><nav class="pages"><a href="?q=1&page=2">Next</a></nav>',
            "?q=1&page=2",
        ),
        (f'<p class="pager"><b>1</b>{links(2, 3)}<a href="?page=11">다음</a></p>', "?page=2"),
        (f"<p>{links(1, 2)}<b>3</b></p>", None),
        ('<ul><li><b>1</b></li><li class="disabled"><a href="?page=2">Next</a></li></ul>', None),
        (f"<p>Bedrooms: {links(1, 2, 3, to='?beds={}')}</p>", None),
        (f"<p>Per page: {links(10, 20, 50, to='?per_page={}')}</p>", None),
        ('<a href="#gallery">Next</a><a href="javascript:go(2)">Next</a>', None),
        ('<a href="/blog/next-steps">Next steps for buyers</a>', None),
    ],
)
def test_next_page(pager, target):
    assert read(pager).next_page == (target and URL + target)


def test_later_pages_are_listed_in_order():
    result = read(f"<p>{links(1, 2, 3, 4, 30)}</p>", f"{URL}?page=2")
    assert result.page_links == [f"{URL}?page={n}" for n in (3, 4, 30)]


@pytest.mark.parametrize(
    "rest",
    [
        {"next": "/api?page=2"},
        {"links": {"next": {"href": "/api?page=2"}}},
        {"links": [{"rel": "next", "href": "/api?page=2"}]},
    ],
)
def test_next_page_of_an_api(rest):
    reply = {"items": [{"id": 1, "price": 90000, "area": 40}], "meta": {"total": 7}, **rest}
    result = PageReader("DE").read(json.dumps(reply), URL)
    assert (result.next_page, result.total) == ("https://broker.example/api?page=2", 7)


@pytest.mark.parametrize(
    ("text", "total"),
    [
        ("<p>900 results</p>", 900),
        ("<p>We found <b>1,204</b> properties</p>", 1204),
        ("<p>Showing 1 - 3 of 57</p>", 57),
        ("<h2>1.204 Immobilien gefunden</h2>", 1204),
        ("<p>500 homes sold last year</p>", None),
        ('<a href="/mieten">Mieten (48 Objekte)</a>', None),
        ("<p>1,000+ results</p>", None),
        ("<p>20 results per page</p>", None),
        ("<p>12 homes in Ames</p><p>30 homes in Boone</p>", None),
    ],
)
def test_total(text, total):
    assert read(text).total == total


@pytest.mark.parametrize(
    ("body", "obstacle"),
    [
        ("<h1>Confirm you are human</h1>", "blocked"),
        ("<title>Just a moment...</title><p>Enable JavaScript</p><script></script>", "blocked"),
        ("<script src='https://geo.captcha-delivery.example/c.js'></script>", "blocked"),
        ("<div id='root'></div><script src='/app.js'></script>", "script_shell"),
        ("<noscript>You need to enable JavaScript.</noscript><script></script>", "script_shell"),
        ("<p>Keine Ergebnisse</p><script src='/app.js'></script>", None),
        ("<p>Hello</p>", None),
        ("", None),
    ],
)
def test_obstacle(body, obstacle):
    result = PageReader(None).read(body, URL)
    assert (result.listings, result.obstacle) == ([], obstacle)


def test_a_captcha_in_a_contact_form_blocks_nothing():
    assert read("<div class='g-recaptcha'>I am not a robot</div>").obstacle is None


def test_an_icon_link_that_only_a_test_attribute_names():
    link = '<a data-testid="pagination-next" href="/s?o=24"><svg></svg></a>'
    result = PageReader("US").read(link, "https://broker.example/s")
    assert result.next_page == "https://broker.example/s?o=24"


def drop_down(name, value, chosen=2):
    options = (
        f'<option value="{value.format(n)}" {"selected" * (n == chosen)}>{n}</option>'
        for n in (1, 2, 3)
    )
    return f'<select name="{name}">{"".join(options)}</select>'


@pytest.mark.parametrize(
    ("pager", "target"),
    [
        (drop_down("jump", "?q=1&page={}"), "?q=1&page=3"),
        (drop_down("page", "{}"), "?q=1&page=3"),
        (drop_down("page", "{}", chosen=3), None),
        (f'<form method="post">{drop_down("page", "{}")}</form>', None),
        (drop_down("beds", "{}"), None),
        (drop_down("beds", "?beds={}&page=1"), None),
    ],
)
def test_a_drop_down_list_of_pages(pager, target):
    assert read(pager, f"{URL}?page=2&q=1").next_page == (target and URL + target)


@pytest.mark.parametrize(
    ("after", "has_more"),
    [
        ("<button>Mehr laden</button>", True),
        ("<button>Show 20 more homes</button>", True),
        ('<div class="load-more"><a href="#">Show more</a></div>', True),
        ('<nav class="pager"><button aria-label="Next"></button></nav>', True),
        ('<p class="pager"><b class="current">1</b><a href="javascript:go(2)">2</a></p>', True),
        ('<p class="pager"><a href="javascript:go(1)">1</a><b class="current">2</b></p>', False),
        ('<nav class="pager"><button disabled>Next</button></nav>', False),
        ('<div style="display: none"><button>Load more</button></div>', False),
        ("<p>3 results</p><button>Load more</button>", False),
        ("<p>Districts</p><button>Mehr anzeigen</button>", False),
        ('<div class="swiper-pagination"><button>Next</button></div>', False),
        (f'<p class="pager">{links(1, 2)}<b>3</b><a href="#">Next</a></p>', False),
    ],
)
def test_more_results_that_no_link_leads_to(after, has_more):
    result = read(after)
    assert (result.next_page, result.has_more) == (None, has_more)


@pytest.mark.parametrize(
    ("query", "rest", "target", "has_more"),
    [
        ("", {"page": 1, "total_pages": 3}, "?page=2", False),
        ("?p=2&beds=2", {"meta": {"current_page": 2, "last_page": 3}}, "?beds=2&p=3", False),
        ("?pageNum=1", {"page": 1, "numPages": 3}, "?pageNum=2", False),
        ("?page=3", {"page": 3, "total_pages": 3}, None, False),
        ("?page=0", {"page": 0, "nbPages": 1}, None, False),
        ("", {"pageInfo": {"hasNextPage": True}}, None, True),
        ("", {"next_cursor": "abc"}, None, True),
        ("", {"next_cursor": "abc", "has_more": False}, None, False),
        ("", {"next": None}, None, False),
    ],
)
def test_an_api_that_gives_no_link(query, rest, target, has_more):
    reply = {"items": [{"id": 1, "price": 90000, "area": 40}], **rest}
    result = PageReader("DE").read(json.dumps(reply), URL + query)
    assert (result.next_page, result.has_more) == (target and URL + target, has_more)


def test_a_pager_that_the_card_selector_also_matches_is_found():
    homes = "".join(
        f'<div><a href="/home/{n}">Flat {n}</a><p>${n}10,000</p><p>{n}50 sq ft</p></div>'
        for n in range(5, 9)
    )
    html = f'<div id="content">{homes}<div>{links(1, 2, 3)}</div></div>'
    result = PageReader("US", {"card": "#content > div"}).read(html, URL)
    assert (len(result.listings), result.next_page) == (4, f"{URL}?page=2")
