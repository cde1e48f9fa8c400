"""Made-up result pages in the styles of many kinds of site, all showing the same few homes."""

from types import SimpleNamespace
from typing import NamedTuple

from stages.extract.reader import PageReader
from stages.parse import meanings
from stages.parse.cells import NUMERIC_FIELDS, read_cell, read_coordinate
from stages.parse.countries import country_defaults
from stages.parse.dates import read_date
from stages.spec.columns import STANDARD

URL = "https://broker.example/search"
ICON = '<svg viewBox="0 0 24 24"><path d="M3 9l9-7 9 7v11H5z"/></svg>'
STREETS = ("Alder", "Birchwood", "Cedar", "Dunmore", "Elm", "Foxglove", "Garrick")


def home(n):
    price, area = 187_000 + 23_500 * (n * 7 % 11), 58 + n * 13 % 90
    return SimpleNamespace(
        id=48200 + n, price=price, area=area, beds=1 + n % 4, baths=1 + n % 2, rooms=2 + n % 4,
        lot=300 + 17 * n, street=STREETS[n % 7], number=3 + 2 * n, rent=price // 200,
        lat=round(48.1 + n / 997, 5), lng=round(11.5 + n / 991, 5), old=price + 14_000,
        en=f"{price:,}", de=f"{price:,}".replace(",", "."), fr=f"{price:,}".replace(",", "\u202f"),
        ch=f"{price:,}".replace(",", "’"), sqft=area * 11, icon=ICON, per=price // area,
    )  # fmt: skip


class Style(NamedTuple):
    country: str
    card: str  # formatted with a home as `h`
    expected: str  # field=attribute of the home, or field='text', where `_` is a space
    around: str = "<div>{}</div>"
    needs_classes: bool = False


STYLES = {
    "wordpress theme with icon font": Style(
        "US",
        """<div class="item-listing-wrap card" data-hz-id="hz-{h.id}"><div class="item-header">
        <span class="label-featured">Featured</span><a href="/status/for-sale/" class="label-status">For Sale</a>
        <ul class="item-price-wrap"><li class="item-price">${h.en}</li><li class="item-sub-price">${h.per}/sq ft</li></ul>
        <a href="/property/{h.street}-{h.id}/"><img src="/up/{h.id}.jpg" alt="Bedroom"></a></div>
        <h2 class="item-title"><a href="/property/{h.street}-{h.id}/">Light and modern home</a></h2>
        <address>{h.number} {h.street} Ave, Miami, FL 33139, USA</address><ul class="item-amenities">
        <li class="h-beds"><i class="icon-hotel-double-bed-1"></i><span>Beds:</span> <span>{h.beds}</span></li>
        <li class="h-baths"><i class="icon-bathroom-shower-1"></i><span>Baths:</span> <span>{h.baths}</span></li>
        <li class="h-area"><i class="icon-ruler-triangle"></i><span>{h.sqft}</span> <span>Sq Ft</span></li>
        <li class="h-type"><span>Apartment</span></li></ul><a class="btn" href="/property/{h.street}-{h.id}/">Details</a>
        <div class="item-author"><a href="/agent/pat/">Pat Example</a></div><div class="item-date">3 days ago</div></div>""",
        "price=price area=sqft bedrooms=beds bathrooms=baths city='Miami' postal_code='33139' "
        "property_type='apartment' deal='sale' date=None",
    ),
    "captions above icons and figures": Style(
        "US",
        """<article><figure><a href="/property/{h.id}"><img src="/a.jpg"></a></figure><div>
        <h3><a href="/property/{h.id}">Villa on {h.street} Drive</a></h3><p>Enchanting home with a lovely garden.</p><div>
        <div><span>Bedrooms</span><div>{h.icon}<span>{h.beds}</span></div></div>
        <div><span>Bathrooms</span><div>{h.icon}<span>{h.baths}</span></div></div>
        <div><span>Area</span><div>{h.icon}<span>{h.sqft}</span><span>sq ft</span></div></div></div>
        <div><span>For Sale</span><p>${h.en}</p></div></div></article>""",
        "price=price area=sqft bedrooms=beds bathrooms=baths",
    ),
    "icons by sprite and by title": Style(
        "AU",
        """<li><a href="/{h.number}-{h.street}-st-{h.id}"><h2><span>{h.number} {h.street} Street,</span>
        <span>Carlton VIC 3053</span></h2></a><p>${h.en}</p><div>
        <span><svg><use xlink:href="#icon-bed"></use></svg>{h.beds}</span>
        <span><svg><title>Bathrooms</title><path d="M0"/></svg>{h.baths}</span>
        <span><img src="/i/car.svg">1</span><span><img src="/i/land-size.svg">{h.lot}m²</span></div></li>""",
        "price=price bedrooms=beds bathrooms=baths parking=1 lot_area=lot area=None postal_code='3053'",
        "<ul>{}</ul>",
    ),
    "figures before their icons": Style(
        "NZ",
        """<a href="/listing/{h.id}"><img src="/p.jpg"><div>{h.number} {h.street} Road, Ponsonby, Auckland</div>
        <div>Asking price ${h.en}</div><ul><li>{h.beds} <i class="fa fa-bed"></i></li>
        <li>{h.baths} <i class="fa fa-bath"></i></li></ul></a>""",
        "price=price bedrooms=beds bathrooms=baths neighborhood='Ponsonby' city='Auckland'",
        needs_classes=True,
    ),
    "icon ligatures": Style(
        "BR",
        """<div><a href="/imovel/{h.id}"><h2>Casa à venda</h2></a><p>Vila Nova, Campinas - SP</p>
        <div><span><i class="material-icons">king_bed</i> {h.beds}</span><span><i class="material-icons">bathtub</i> {h.baths}</span>
        <span><i class="material-icons">directions_car</i> 2</span><span><i class="material-icons">square_foot</i> {h.area} m²</span></div>
        <p>Condomínio R$ 450 | IPTU R$ 120</p><p><small>R$</small> {h.de}<small>,00</small></p><p>Cód. AP{h.id}</p></div>""",
        "price=price area=area bedrooms=beds bathrooms=baths parking=2 monthly_fee=450 "
        "neighborhood='Vila_Nova' city='Campinas'",
    ),
    "british agent, no area": Style(
        "GB",
        """<div><a href="/property/{h.id}"><img src="/p.jpg"></a><span>Sold STC</span>
        <h3><a href="/property/{h.id}">{h.street} Close, Headingley, Leeds, LS6</a></h3>
        <h4>{h.beds} bedroom semi-detached house for sale</h4><div><small>Offers in excess of</small> £{h.en}</div>
        <p>Added on 04/03/2025</p><a href="/mortgages?price={h.price}">Mortgage from £{h.rent} per month</a></div>""",
        "price=price bedrooms=beds status='pending' date='2025-03-04' city='Leeds' monthly_fee=None",
    ),
    "old price struck out": Style(
        "ES",
        """<article><a href="/inmueble/{h.id}/">Piso en calle {h.street}, Ruzafa, Valencia</a>
        <div><del>{h.old} €</del><span>{h.de}<span>€</span></span><span>6%</span></div><span>Garaje opc. 15.000 €</span>
        <div><span>{h.beds} hab.</span><span>{h.area} m²</span><span>Planta 3ª exterior con ascensor</span></div></article>""",
        "price=price area=area bedrooms=beds floor=3",
    ),
    "old price unmarked": Style(
        "IT",
        """<li><div><span>€ {h.old}</span><span>€ {h.de}</span></div><a href="/annunci/{h.id}/" title="x">Trilocale via {h.street} 4, Isola, Milano</a>
        <ul><li aria-label="locali">{h.icon}{h.rooms}</li><li aria-label="superficie">{h.icon}{h.area} m²</li>
        <li aria-label="bagni">{h.icon}{h.baths}</li></ul></li>""",
        "price=price area=area rooms=rooms bathrooms=baths",
        "<ul>{}</ul>",
    ),
    "table with headers": Style(
        "DE",
        """<tr><td>{h.id}</td><td>Wohnung</td><td>Weimar</td><td>{h.rooms}</td><td>{h.area},00</td>
        <td>{h.lot}</td><td>{h.de}</td><td><a href="expose.php?id={h.id}">Exposé</a></td></tr>""",
        "price=price area=area lot_area=lot rooms=rooms city='Weimar' currency='EUR'",
        """<table><tr><th>Objekt-Nr.</th><th>Objektart</th><th>Ort</th><th>Zimmer</th><th>Wohnfläche (m²)</th>
        <th>Grundstück (m²)</th><th>Kaufpreis (€)</th><th></th></tr>{}</table>""",
    ),
    "rows without links": Style(
        "US",
        """<tr onclick="window.location='/unit/{h.id}'"><td>#{h.number}A</td><td>{h.beds}</td><td>{h.baths}</td>
        <td>{h.sqft}</td><td>${h.rent}</td></tr>""",
        "price=rent area=sqft bedrooms=beds bathrooms=baths deal='rent'",
        "<table><thead><tr><th>Unit</th><th>Beds</th><th>Baths</th><th>Sq. Ft.</th><th>Rent</th></tr></thead>{}</table>",
    ),
    "a table in each card": Style(
        "AT",
        """<div><h3><a href="/objekt/{h.id}">Sonnige Wohnung mit Loggia</a></h3><table>
        <tr><td>Ort:</td><td>8010 Graz</td></tr><tr><td>Nutzfläche:</td><td>ca. 12 m²</td></tr>
        <tr><td>Wohnfläche:</td><td>ca. {h.area} m<sup>2</sup></td></tr><tr><td>Zimmer:</td><td>{h.rooms}</td></tr>
        <tr><td>Betriebskosten:</td><td>€ 210,-</td></tr><tr><td>Kaufpreis:</td><td>€ {h.de},-</td></tr></table></div>""",
        "price=price area=area rooms=rooms monthly_fee=210 city='Graz' postal_code='8010'",
    ),
    "no element around a listing": Style(
        "FR",
        """<h3><a href="bien-{h.id}.html">Maison de village à Gordes</a></h3><img src="m.jpg">
        <p>{h.rooms} pièces, {h.area} m² habitables, terrain de {h.lot} m²</p><p><b>Prix : {h.fr} €</b> FAI</p><hr>""",
        "price=price area=area lot_area=lot rooms=rooms",
    ),
    "two rows for a listing": Style(
        "IE",
        """<tr><td colspan="2"><a href="/p?ref={h.id}"><b>{h.number} {h.street} Road, Galway</b></a></td></tr>
        <tr><td>{h.beds} Bed, {h.baths} Bath, {h.area} sq.m</td><td>AMV: €{h.en}</td></tr>""",
        "price=price area=area bedrooms=beds bathrooms=baths",
        "<table>{}</table>",
    ),
    "lines between breaks": Style(
        "DE",
        """<p><a href="objekt{h.id}.htm"><b>Gepflegtes Haus im Grünen</b></a><br>Lage: 99423 Weimar<br>
        Baujahr: 1978<br>Wohnfläche: {h.area} qm<br>Grundstück: {h.lot} qm<br>Kaufpreis: {h.de},- Euro<br>
        Provision: 3,57 %</p>""",
        "price=price area=area lot_area=lot year_built=1978 city='Weimar'",
    ),
    "everything in a paragraph": Style(
        "ZA",
        """<div><h4><a href="/for-sale/{h.id}">Family home in Northcliff</a></h4><p>Set in a quiet street close to
        schools and shops, this {h.beds} bedroom house has been lovingly kept by its owners for many years, and offers
        a sunny lounge, a modern kitchen and a wonderful view over the valley. Price: R {h.fr}. Call us to view.</p></div>""",
        "price=price bedrooms=beds currency='ZAR'",
    ),
    "microdata": Style(
        "BE",
        """<div itemscope itemtype="https://schema.org/Offer"><a itemprop="url" href="/te-koop/{h.id}"><span itemprop="name">Ruime woning</span></a>
        <meta itemprop="price" content="{h.price}.00"><meta itemprop="priceCurrency" content="EUR">
        <div itemprop="itemOffered" itemscope itemtype="https://schema.org/House"><span itemprop="numberOfBedrooms">{h.beds}</span>
        <span itemprop="floorSize">{h.area} m²</span><span itemprop="addressLocality">Gent</span>
        <meta itemprop="latitude" content="{h.lat}"><meta itemprop="longitude" content="{h.lng}"></div></div>""",
        "price=price area=area bedrooms=beds city='Gent' latitude=lat longitude=lng",
    ),
    "for phones and for desks": Style(
        "CH",
        """<div><div><a href="/kaufen/{h.id}"><span>CHF {h.ch}.–</span><span>{h.rooms}.5 Zimmer</span></a></div>
        <div><a href="/kaufen/{h.id}"><span>CHF {h.ch}.–</span><span>{h.rooms}.5 Zimmer</span><span>{h.area}m²</span>
        <address>{h.street}weg {h.number}, 8400 Winterthur</address></a></div></div>""",
        "price=price area=area city='Winterthur' currency='CHF'",
    ),
    "monthly fee before the price": Style(
        "NO",
        """<article><h2><a href="/ad.html?code={h.id}">Lys og pen leilighet</a></h2><div>{h.street}veien {h.number}, Oslo</div>
        <div><span>{h.area} m²</span><span>{h.fr} kr</span></div>
        <div>Totalpris: {h.old} kr ∙ Fellesutg.: 3 200 kr</div><div>Selveier ∙ Leilighet ∙ {h.beds} soverom</div></article>""",
        "price=price area=area bedrooms=beds currency='NOK' city='Oslo'",
    ),
    "one line of facts": Style(
        "RU",
        """<div><a href="/sale/flat/{h.id}/"><span>{h.rooms}-комн. квартира, {h.area} м², 5/9 этаж</span></a>
        <div><span>{h.fr} ₽</span><p>{h.per} ₽/м²</p></div></div>""",
        "price=price area=area rooms=rooms currency='RUB'",
    ),
    "rooms plus a living room": Style(
        "TR",
        """<tr><td><a href="/ilan/{h.id}/detay">Merkezde ferah daire</a></td><td>{h.area}</td><td>{h.beds}+1</td>
        <td><span>{h.de} TL</span></td><td>Kadıköy</td></tr>""",
        "price=price area=area currency='TRY'",
        "<table><thead><tr><td>İlan Başlığı</td><td>m² (Brüt)</td><td>Oda Sayısı</td><td>Fiyat</td><td>Semt</td></tr></thead>{}</table>",
    ),
    "currency drawn by the stylesheet": Style(
        "IN",
        """<div><h2><a href="/flat-{h.id}">{h.beds} BHK Flat in Baner, Pune</a></h2>
        <div class="price"><i class="fa fa-inr"></i> {h.area} Lac</div><div><b>{h.sqft}</b> sq.ft.</div><div>EMI ₹ 41,000/month</div></div>""",
        "area=sqft bedrooms=beds price=lakhs city='Pune'",
    ),
    "yearly rent in the gulf": Style(
        "AE",
        """<li role="article"><a href="/en/rent/{h.id}.html" title="Sea view"></a><div><span>AED</span><span>{h.en}</span><span>Yearly</span></div>
        <span>Apartment</span><span aria-label="Beds">{h.beds}</span><span aria-label="Baths">{h.baths}</span>
        <span aria-label="Area"><span>Area:</span><h4>{h.sqft} sqft</h4></span><h3>Marina Gate, Dubai Marina, Dubai</h3></li>""",
        "price=price area=sqft bedrooms=beds bathrooms=baths deal='rent' currency='AED'",
        "<ul>{}</ul>",
    ),
    "dollars among pesos": Style(
        "AR",
        """<div><a href="/departamento-en-venta--{h.id}"><p><span>USD</span> {h.de} <span>&plus; $85.000 expensas</span></p>
        <p>{h.street} al 1600</p><ul><li><i></i><span>{h.area} m² cubie.</span></li><li><span>{h.beds} dorm.</span></li>
        <li><span>15 años</span></li></ul></a></div>""",
        "price=price area=area bedrooms=beds currency='USD' monthly_fee=85000",
    ),
    "dutch list": Style(
        "NL",
        """<li><a href="/koop/huis-{h.id}/"><h2>{h.street}straat {h.number}</h2><div>3511 AB Utrecht</div></a><p>€ {h.de} k.k.</p>
        <ul><li>{h.icon}{h.area} m²</li><li>{h.icon}{h.lot} m²</li><li>{h.icon}{h.beds}</li><li>{h.icon}A</li></ul></li>""",
        "price=price area=area city='Utrecht' postal_code='3511_AB' bedrooms=None",
        "<ol>{}</ol>",
    ),
    "indonesian millions": Style(
        "ID",
        """<div><a href="/properti/hos{h.id}/"><h2>Rumah siap huni</h2></a><strong>Rp {h.area}0 Juta</strong><span>Cicilan: 4 Jutaan/bulan</span>
        <div><span>LT : <b>{h.lot} m²</b></span><span>LB : <b>{h.area} m²</b></span><span>{h.beds} Kamar Tidur</span></div></div>""",
        "price=jutas area=area lot_area=lot bedrooms=beds currency='IDR'",
    ),
    "vietnamese billions": Style(
        "VN",
        """<div><a href="/ban-nha-pr{h.id}"><h3>Bán nhà đẹp</h3><span>{h.beds},5 tỷ</span><span>{h.area} m²</span>
        <span>85 tr/m²</span><span aria-label="{h.beds} Phòng ngủ">{h.beds}</span></a></div>""",
        "price=tys area=area bedrooms=beds",
    ),
    "captions under their figures": Style(
        "DE",
        """<div><h3><a href="/e/{h.id}">Haus am See</a></h3>
        <table><tr><td>{h.de} €</td><td>{h.lot} m²</td><td>{h.area} m²</td><td>{h.rooms}</td></tr>
        <tr><td>Kaufpreis</td><td>Grundstück</td><td>Wohnfläche</td><td>Zimmer</td></tr></table></div>""",
        "price=price area=area lot_area=lot rooms=rooms",
    ),
    "values before their terms": Style(
        "DE",
        """<div><a href="/expose/{h.id}"><h2>Reihenhaus</h2></a><dl><dd>{h.de} €</dd><dt>Kaufpreis</dt></dl>
        <dl><dd>{h.area} m²</dd><dt>Wohnfläche</dt></dl><dl><dd>{h.rooms}</dd><dt>Zi.</dt></dl>
        <dl><dd>{h.lot} m²</dd><dt>Grundstück</dt></dl></div>""",
        "price=price area=area lot_area=lot rooms=rooms",
    ),
    "icons as small pictures": Style(
        "ES",
        """<div><div><img src="a.jpg"><span>{h.de}€</span></div><div><p>Ref. V-{h.id}</p><p>Villa</p><p>Jávea</p>
        <ul><li><img src="/img/ico-bed.png">{h.beds}</li><li><img src="/img/bath.png" alt="Baños">{h.baths}</li>
        <li><img src="/img/plot.png" alt="Parcela">{h.lot} m2</li>
        <li><img src="/img/built.png" alt="Construidos">{h.area} m2</li></ul></div>
        <a href="/propiedad/{h.id}/">Ver</a></div>""",
        "price=price area=area lot_area=lot bedrooms=beds bathrooms=baths",
    ),
    "icons named by their class": Style(
        "PT",
        """<a href="/p/{h.id}"><div><img></div><div><h3>Moradia em Sintra</h3>
        <div><div><svg class="lucide lucide-bed-double h-4"><path d="M"/></svg><span>{h.beds}</span></div>
        <div><svg class="lucide lucide-bath"><path d="M"/></svg><span>{h.baths}</span></div>
        <div><svg class="lucide lucide-maximize"><path d="M"/></svg><span>{h.area}</span></div></div>
        <p>{h.fr} €</p></div></a>""",
        "price=price bedrooms=beds bathrooms=baths area=area",
        needs_classes=True,
    ),
    "captions and values in one row": Style(
        "PL",
        """<div><a href="/oferta/{h.id}"><img></a><h3>Kraków, Podgórze</h3>
        <div><span>Powierzchnia</span><span>{h.area},50 m²</span><span>Pokoje</span><span>{h.rooms}</span>
        <span>Piętro</span><span>2/4</span><span>Cena</span><span>{h.fr} PLN</span>
        <span>Cena za m²</span><span>{h.per} PLN</span></div></div>""",
        "price=price rooms=rooms floor=2",
    ),
    "classified advert": Style(
        "DE",
        """<li><article data-adid="29{h.id}" data-href="/s-anzeige/x/{h.id}"><div><a href="/s-anzeige/x/{h.id}"><img src="a.jpg"><div>12</div>
        </a></div><div><div><i class="icon-pin"></i> 40210 Stadtmitte (3 km)</div><div>Heute, 09:12</div>
        <h2><a href="/s-anzeige/x/{h.id}">TOP 2 Zimmer mit 20 m² Terrasse</a></h2>
        <p>Schöne Wohnung, Hausgeld 250 €...</p><p>{h.area} m² · {h.rooms} Zi.</p>
        <p>{h.de} € VB <span>{h.old} €</span></p></div></article></li>""",
        "price=price area=area rooms=rooms postal_code='40210'",
        "<ul>{}</ul>",
    ),
    "warm and cold rent": Style(
        "DE",
        """<div><a href="/w/{h.id}"><h2>Wohnung</h2></a><div><b>2.900 €</b><small>Warmmiete</small></div>
        <div><b>{h.rent} €</b><small>Kaltmiete</small></div><div><b>{h.area} m²</b></div></div>""",
        "price=rent area=area",
    ),
    "japanese terms": Style(
        "JP",
        """<div><h2><a href="/ms/{h.id}/">パークハウス</a></h2><dl><dt>販売価格</dt><dd><span>{h.rent}</span>万円</dd></dl>
        <dl><dt>所在地</dt><dd>東京都世田谷区桜丘２</dd></dl><dl><dt>専有面積</dt><dd>{h.area}m<sup>2</sup>（壁芯）</dd></dl>
        <dl><dt>バルコニー</dt><dd>9m<sup>2</sup></dd></dl><dl><dt>間取り</dt><dd>{h.rooms}LDK</dd></dl></div>""",
        "area=area rooms=rooms city='世田谷区'",
    ),
}  # fmt: skip

CHROME = """<!doctype html><html><head><title>Search</title></head><body>
<header><nav><a href="/">Home</a><a href="/sold">Sold</a><a href="/similar-searches">Similar searches</a></nav></header>
<form><label>Price</label><span>$100,000</span><input name="p"><label><input type="radio">2 beds</label>
<select><option>50 m²</option></select><button>Search</button></form><main><h1>Our selection</h1>{}</main>
<footer><p>1 High Street, Anytown</p><a href="/fees">Fees from £99</a></footer></body></html>"""


def page(style, numbers, after=""):
    cards = "".join(style.card.format(h=home(n)) for n in numbers)
    return CHROME.format(style.around.format(cards) + after)


def expected(style, n):
    h = home(n)
    names = vars(h) | {"lakhs": h.area * 1e5, "jutas": h.area * 1e7, "tys": (h.beds + 0.5) * 1e9}
    pairs = (pair.split("=") for pair in style.expected.split())
    return {
        field: value.strip("'").replace("_", " ") if "'" in value
        else float(value) if value.isdecimal() else names.get(value)
        for field, value in pairs
    }  # fmt: skip


def rows(html, country="US", url=URL, **options):
    listings = PageReader(country, **options).read(html, url).listings
    return [parsed(listing, country) for listing in listings]


def parsed(listing, country):
    """Typed in the page's own units, and cell by cell, which is far quicker than `clean`."""
    row = dict.fromkeys(STANDARD) | listing
    for name in ("currency", "deal", "status", "property_type"):
        row[name] = getattr(meanings, name)(listing.get(name, ""), country)
    row |= {name: read_cell(name, listing.get(name, ""), country).value for name in NUMERIC_FIELDS}
    row["area"] = row["area"] and round(row["area"], 2)
    row |= {name: read_coordinate(listing.get(name, "")) for name in ("latitude", "longitude")}
    if price := read_cell("price", listing.get("price", ""), country).quantity:
        row["currency"] = row["currency"] or price.unit or country_defaults(country).currency
        row["deal"] = row["deal"] or (price.period and "rent")
    day = read_date(
        listing.get("date", ""), country_defaults(country).day_first is not False, country
    )
    return row | {"date": day and day.isoformat()}


def some(row, wanted):
    return {field: row[field] for field in wanted}
