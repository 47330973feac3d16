"""The development set of benchmarks/wrappers.py. All answers are model-labelled, as selectors read off the markup."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Template:
    name: str
    pages: str | list[str]
    """A pattern under the manuals' folder, or ids in the data."""
    fields: dict
    """A selector for each."""
    each: str | None = None
    skip: str = "^$"
    """Files that match the pattern but are of another kind, such as indexes."""


def wcxb(*numbers):
    return [f"wcxb/{number:04}" for number in numbers]


def listing(name, pages, each, /, **fields):
    return Template(name, pages, fields, each)


DEVELOP = [
    Template(
        "PostgreSQL commands",
        "postgresql-doc-15/html/sql-[acdr]*.html",
        {"name": ".refnamediv h2", "purpose": ".refnamediv p", "synopsis": ".refsynopsisdiv pre"},
        skip="commands",
    ),
    Template(
        "PostgreSQL catalogs",
        "postgresql-doc-15/html/catalog-pg-*.html",
        {"title": "h2.title", "caption": "div.table p.title"},
    ),
    Template(
        "Python library",
        "python3.11/html/library/*.html",
        {"title": "div.body h1", "chapter": "a[accesskey=U]", "body": "div.body"},
    ),
    Template(
        "Steam",
        wcxb(3052, 3054, 3071, 3074, 3075, 3076, 3078, 3079),
        {
            "name": "#appHubAppName",
            "summary": ".game_description_snippet",
            "released": ".release_date .date",
            "developer": "#developers_list a",
        },
    ),
    Template(
        "eBay",
        wcxb(614, 2888, 3017, 3019, 3020, 3021),
        {"title": "h1.x-item-title__mainTitle", "price": ".x-price-primary span"},
    ),
    Template("iFixit", wcxb(2981, 2982, 3022), {"title": "h1", "price": "[data-testid=product-price-section] span"}),
    listing("Hacker News", wcxb(2911), "tr.athing", title=".titleline > a", site=".sitestr"),
    listing("IMDb", wcxb(2907), "li.ipc-metadata-list-summary-item", title="h3", stars=".ipc-rating-star--rating"),
    listing("TechCrunch", wcxb(2970), "div.loop-card", title="h3"),
    listing("Gymshark", wcxb(633), "article[role=listitem]", title="h4", colour="[class*=product-colour]"),
    listing("Regency Chess", wcxb(4137), "div.hwm", title="a.burgundy", price=".productSpecialPrice"),
    listing("Goodreads", wcxb(2908), "tr[itemscope]", title="a.bookTitle", author="a.authorName"),
    listing("Arch forum", wcxb(541), "div.blockpost", author="dt strong", text=".postmsg"),
    listing("Bogleheads", wcxb(538), "div.post", author="dt a.username", text="div.content"),
    listing("MyBB", wcxb(558), "div.post", author=".largetext", text=".post_body"),
    listing("MTBR", wcxb(530), "div.MessageCard__container", author="a[itemprop=url]", text=".bbWrapper"),
    listing("ResetEra", wcxb(514), "article.message", author="h4.message-name", text=".bbWrapper"),
    listing("Ruby China", ["magic-forum/6897d6ef37e9d530"], "div.reply", author="a.user-name", text=".markdown"),
    listing(
        "PostgreSQL index", "postgresql-doc-15/html/sql-commands.html", "dl.toc dt", name="a", purpose=".refpurpose"
    ),
]

# The listings are sites of each page type in the order of the CRC-32 of their names, among those for which it is odd.
# These are the first nine of each.
# Left out for having no list: wcxb/0225, 0639, 1591 and 4438, and magic-forum/4010bd17c4aa2acc.
DEVELOP += [
    Template(
        "Apache modules",
        "apache2-doc/manual/en/mod/mod_*.html",
        {
            "title": "h1",
            "description": 'table.module th:-soup-contains("Description") + td',
            "status": 'table.module th:-soup-contains("Status") + td',
            "identifier": 'table.module th:-soup-contains("Identifier") + td',
            "source": 'table.module th:-soup-contains("Source") + td',
        },
    ),
    Template(
        "Git commands",
        "git-doc/git-*.html",
        {
            "title": "h1",
            "purpose": "#header .sectionbody",
            "synopsis": "#_synopsis + .sectionbody",
            "description": "#_description + .sectionbody",
        },
    ),
    Template(
        "Debian Handbook, Chinese",
        "debian-handbook/html/zh-CN/sect.*.html",
        {"title": "h2.title", "text": "body > div.section"},
    ),
    Template(
        "SQLite C interface",
        "sqlite3/c3ref/*.html",
        {"title": "div.nosearch > h2", "declaration": "blockquote > pre"},
        skip="list|intro",
    ),
    Template("Valgrind manual", "valgrind/html/*-manual*.html", {"title": "h1.title", "text": "div.chapter"}),
    Template(
        "Node.js API", "nodejs/api/*.html", {"text": "#apicontent", "title": "#apicontent h2"}, skip="^(all|index)"
    ),
    Template(
        "libxslt modules",
        "libxslt1-dev/html/html/libxslt-*.html",
        {"title": "h2", "summary": "table.navigation + p"},
        skip="-lib",
    ),
    Template("libffi manual", "libffi8/html/*.html", {"title": "h2, h3, h4", "up": "a[rel=up]"}, skip="(?i)^index"),
    Template("MDN", wcxb(671, 672, 2853, 2854, 2855, 2992), {"title": "h1", "modified": "time"}),
    Template(
        "Newegg",
        wcxb(627, 2889, 2890),
        {"title": "h1.product-title", "price": ".product-buy-box .price-current", "features": ".product-bullets"},
    ),
    listing("NPR", wcxb(3011), "article.item", title="h2.title", teaser="p.teaser"),
    listing("Hospitality Net", wcxb(259), "article.list-item", title="h1.title", summary=".list-details > p"),
    listing("KVAL", wcxb(1795), "li.teaserItem", title="[class*=headlineLarge] > a", summary="p[class*=summary]"),
    listing(
        "Thomann", wcxb(2936), "div.fx-product-list-entry", name=".title__name", reviews=".fx-rating-stars__description"
    ),
    listing("Go blog", wcxb(2900), "p.blogtitle:has(.date)", title="a", date=".date", author=".author"),
    listing(
        "Spotify blog",
        wcxb(2901),
        "div.post-card",
        title="h4",
        date=".post-card__date",
        summary=".post-card__description",
    ),
    listing("AP News", wcxb(2965), "div.PagePromo", title="h3.PagePromo-title"),
    listing("Libsyn", wcxb(4378), "div.card", title="h5.card-title", summary=".card-reveal > p"),
    listing("Death Wish Coffee", wcxb(638), "li.grid__item:has(.card)", title="h3.card__heading"),
    listing(
        "IKEA",
        wcxb(647, 2925, 2926, 2927),
        "div.plp-mastercard",
        name=".plp-price-module__product-name",
        description=".plp-price-module__description",
    ),
    listing("Ridge", wcxb(635), "div.product-list-item", title="p.product-list-item-title"),
    listing("Apple", wcxb(650), "div.item", details="div.details"),
    listing(
        "Makers Market",
        wcxb(4852),
        "li:has(> .ProductDetails)",
        title=".ProductDetails a",
        price=".ProductPriceRating em",
    ),
    listing("JOCO", wcxb(659), "li.product", title="h2", size=".cup-size"),
    listing("The Bush Company", wcxb(4544), "li.product", title="h3", summary=".short-description"),
    listing("AVForums", wcxb(519), "article.message", author=".message-name", text="article.message-body .bbWrapper"),
    listing(
        "Simple Machines",
        wcxb(556),
        "div.windowbg",
        author=".poster h4",
        date=".postinfo a.smalltext",
        text="div.inner",
    ),
    listing("Corsair forum", wcxb(543), "article.cPost", author="aside h3", text="[data-role=commentContent]"),
    listing("Digital Point", wcxb(520), "li.message", author="a.username", text="blockquote.messageText"),
    listing("Weddingbee", ["magic-forum/8eea20685c1505c4"], "article.post", author="a.name"),
    listing("Affinity forum", wcxb(547), "article.ipsEntry", author="h3", text="[data-role=commentContent]"),
    listing("Leica forum", wcxb(1658), "article.cPost", author="aside h3", text="[data-role=commentContent]"),
]

# The listings here are the next eight sites of each page type.
# Left out for having no list: wcxb/0077, 0507, 0512, 4033 and 4296, and magic-forum/177560436e1c0ec0,
# 3c7a89566edecb80 and a6b698cf8edc93e2.
DEVELOP += [
    Template("CMake commands", "cmake-data/html/command/*.html", {"title": "h1", "text": "div.body"}),
    Template(
        "gnuplot",
        "gnuplot/htmldocs/node*.html",
        {"title": "h1, h2, h3, h4", "up": 'div.navigation b:-soup-contains("Up:") + a'},
    ),
    Template("GIO reference", "../gtk-doc/html/gio/G*.html", {"name": ".refnamediv h2", "purpose": ".refnamediv p"}),
    Template("Exim specification", "exim4-doc-html/spec_html/ch-*.html", {"title": "#chapter h2", "text": "#chapter"}),
    Template(
        "Debian Policy", "debian-policy/policy.html/[ca][hp]-*.html", {"title": "div.body h1", "text": "div.body"}
    ),
    Template(
        "Debian Reference, Chinese", "../debian-reference/ch*.zh-cn.html", {"title": "h1.title", "text": "div.chapter"}
    ),
    Template(
        "SDL structs",
        "libsdl2-doc/html/*/*/struct*.html",
        {"title": ".headertitle .title", "members": "table.memberdecls"},
    ),
    Template("Zsh manual", "zsh-common/html/*-System.html", {"title": "h1"}),
    Template("Postfix guides", "postfix/html/*_README.html", {"title": "h1"}),
    Template(
        "NPR articles",
        ["magic-article/8dc285368a405bf4", "magic-article/9c74ca6f161b0284", "wcxb/0161"],
        {"title": "h1", "section": "h3.slug", "text": "#storytext"},
    ),
    listing("GHORBA", wcxb(4627), "div.elementor-cta", title="h2"),
    listing(
        "Redfin",
        wcxb(1572),
        "div.bp-Homecard",
        address=".bp-Homecard__Address",
        price=".bp-Homecard__Price--value",
        beds=".bp-Homecard__Stats--beds",
    ),
    listing("Mobile App Awards", wcxb(282), "div.blog-result", title="h2", summary=".blog-result-snippet"),
    listing("Wikipedia", wcxb(2904), "div.div-col > ul > li", name="a"),
    listing("Pinch of Yum", wcxb(4636), "article:has(h3.font-domaine)", title="h3"),
    listing("Thomasnet", wcxb(4532), "div.vert_cats", letter=".letter"),
    listing("The Dashcam Store", wcxb(4280), "li.product", title="h4.card-title"),
    listing("Esprit Barbecue", wcxb(644), "article.c-pdt-mini", title="h2"),
    listing("Generation Tux", wcxb(1435), "div.col-span-6", title="h2"),
    listing("Allbirds", wcxb(632), "div.mt-auto", title="p.font-sans"),
    listing("Rocksolar", wcxb(4805), "div.card__info-container", title="p.card__title"),
    listing("Master Lock", wcxb(4119), "div.card", model="h4", description="p.product-card-name"),
    listing("Wayfair", wcxb(2923), "div._6o3atzad", title="h2"),
    listing("Doom9", wcxb(525), "table[id^=post]", author="a.bigusername", text="[id^=post_message]"),
    listing("The Student Room", wcxb(577), "div.thread-post", text="[data-testid=post-content]"),
    listing(
        "CSS-Tricks",
        ["magic-forum/65899f42a8d21be9"],
        "div.hentry",
        author=".bbp-author-name",
        text=".bbp-reply-content",
    ),
]
