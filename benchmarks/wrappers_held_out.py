"""Templates that were labelled before the learner saw them. All answers are model-labelled, from the markup alone.

Only the first run on them, which docs/records.md gives, is free of tuning. A new such figure takes new templates.
"""

from wrappers_templates import Template, listing, wcxb


def news(name, ids, title, date, text):
    return Template(name, [f"daniel-zh/{own}" for own in ids.split()], {"title": title, "date": date, "text": text})


# Eight Debian manuals, each from a generator that the development set lacks.
MANUALS = [
    Template(
        "Erlang modules",
        "erlang-doc/lib/stdlib-*/doc/html/*.html",
        {"title": "#content h1", "summary": ".module-summary-body", "description": ".description-body"},
        skip="^(index|notes|introduction|io_protocol|unicode_usage|uri_string_usage|stdlib_app|assert_hrl|users_guide)",
    ),
    Template(
        "MkDocs guide",
        "mkdocs/html/user-guide/*.html",
        {"title": "h1", "text": "div.col-md-9"},
        skip="^(index|custom-themes|plugins|styling)",
    ),
    Template(
        "YARD classes",
        "yard/doc/YARD/**/*.html",
        {"title": "h1", "file": 'div.box_info dt:-soup-contains("Defined in") + dd'},
    ),
    Template(
        "Penlight modules",
        "lua-penlight-dev/docs/libraries/*.html",
        {"title": "#content h1", "summary": "#content h1 + p"},
    ),
    Template(
        "JUnit classes",
        "junit4/api/org/junit/[!c]*/*.html",
        {"title": "h2.title", "declaration": "div.description pre", "description": "div.description div.block"},
        skip="^package-",
    ),
    Template(
        "Tcllib",
        "tcllib/html/*.html",
        {"title": "h1", "name": "#name p", "description": "#section1"},
        skip="^(index|toc)",
    ),
    Template(
        "Twisted API", "twisted-doc/html/api/twisted.*.html", {"name": "h1", "description": "div.moduleDocstring"}
    ),
    Template("GAP reference", "../gap/doc/ref/chap[1-9]*.html", {"title": "h3"}, skip="_mj"),
]

# The first eight sites, in the order of the CRC-32 of their names, that have four pages of one template: pages that
# share 60% of their class and id names with one of them.
SITES = [
    news(
        "Cnyes",
        "2db0d93e96d90ddb 592b2511397aa55e 5ff56ea008103833 687bfd5631497272 c580070bd60454f0",
        "div.newsContent h1",
        "div.newsContent span.info",
        "#newsText",
    ),
    news(
        "People's Daily",
        "3d1672665c9c9ccb 8c642d4bc2cce3bf a3f27fa4f6cf875f a847bc0018ca7dac f96bef8dd8dd83e4",
        "#p_title",
        "#p_publishtime",
        "#p_content",
    ),
    news(
        "Ifeng",
        "0fb286aeefcd53ce 10ac0c855e0f68a9 2ebe785ae70cc924 2fac790edf3ac633 386f66390ee01316 4310b3265d50be19 "
        "48b602dcda8a8a6e 72a1d43e9fe5bc73 7d04f1d2e8c9b8fb 92c26f9b6856a7da 96c4a559d7ef5f93 973184e40ce00aa1 "
        "bfbda7e2bf460fd4 c0f165a436f45895 e3e6688c1292a484 e44f1d7de7e7f21e e984685acc19b800 ee015223b5a354ef "
        "ee2528b86e102e1b f010ebf42fdd1cfe fd2de5210a20b4bf",
        "#artical_topic",
        "#artical_sth p > span",
        "#artical_real",
    ),
    news(
        "Caixun",
        "17be7dec823cea22 3fc603e537ba39c6 44f113af12f51421 5d551fc56ba4ef2d 6af116fbdd9c0872 7f99d65e9adbb808 "
        "e46b253d9da640fe",
        "div.w648 > h1",
        "div.newstip",
        "#Zoom",
    ),
    news(
        "Sina Hong Kong",
        "00274cccff0282d0 00a7714e472a3934 5d903fe6b11fe2ff 61c22616d643454e 8dfd14b1d7bac5b0 9991c167586e7839 "
        "9aaf9ed057ae4c81 b60b4a19ac1fa1d1 ce85f208a65c745a d6cd3fe9f4068683 e4caac45faf32a1d e7c77b54e900491c "
        "e96aad2b52dc3cf3 ff2be5ebee5593f3",
        "#news_title",
        "div.contentPageContentSubTitle",
        "#news_text",
    ),
    news(
        "North News",
        "1e4b87745be2353d 4d6498d17ea6776c 6d7157bb05c044fd ceabbfa0ed09a62b",
        "div.title > h3",
        "div.author > p",
        "#ctrlfscont",
    ),
    news(
        "Xinhua",
        "0bf8ad24afbb0f47 11d60eb69d695ea8 28822805df60a88e 2c2fb8d2e9a862f7 4b5e6093c823955f 5584e3ab8837cc2d "
        "5f7f9444353f95b6 98c2623199ad80aa cffc5fc21749735f d246f0bbe881fd06 db34279c128eb37a",
        "span#title",
        "#pubtime",
        "span#content",
    ),
    news(
        "Uho",
        "0639020b3d2e9af9 1098a52efc2bec37 193667c6b6dad84c 2c3f2218e0d32345 32bc40bd0bc9d207 4a1dec4063a44b31 "
        "4ff841a922d4400a 74078be6d2cc8bb9 8e1bf0b010cf550e a6e901f3ccc667ea ab1276d228c7ad9e b3b5f387a6aa24d5 "
        "dfb71b0c92300bd9",
        "#art_title .till",
        "#art_title .tilr",
        "#ysm",
    ),
]

# The next five sites of each page type, in the development set's order, each by its page with the lowest id.
# Left out for having no list: wcxb/4001, 4158 and 4435.
LISTINGS = [
    listing("Going Zero Waste", wcxb(4609), "article.Excerpt", title="h2"),
    listing("Allrecipes", wcxb(2973), "a.comp.card, a.mntl-card-list-items", title=".card__title-text"),
    listing("DEV", wcxb(3014), "div.crayons-story:has(time)", title="h2", author="a.crayons-story__secondary"),
    listing("Stanford NSSA", wcxb(82), "li.col", title="h4", date="time"),
    listing("Game Rant", wcxb(264), "div.display-card", title=".display-card-title", summary=".display-card-excerpt"),
    listing("Adorama", wcxb(2960), "div.Products_productWr__lP23N", title="h2", price=".Products_price__ACYq_"),
    listing(
        "Green Roads", wcxb(642), "article.product-card", title=".product-card_title", reviews=".product-rating_count"
    ),
    listing("Walmart", wcxb(4203), "div.sans-serif.mid-gray", title="h3"),
    listing("Solo Stove", wcxb(646), 'div.css-1qzxq97:-soup-contains("Enjoy with")', title="p"),
    listing("B&H", wcxb(2955), "div.product_UCJ1nUFwhh", title="h3", sku=".sku_UCJ1nUFwhh"),
    listing(
        "DevDojo",
        ["magic-forum/cb3f140868ff7df8"],
        "div.relative.pl-6[id]",
        author="a.font-bold",
        text="div.w-full.mb-5",
    ),
    listing("Head-Fi", wcxb(515), "article.message", author="h4.message-name", text=".bbWrapper"),
    listing(
        "Flarum", ["magic-forum/3a43c342657cab39"], "article.CommentPost", author="h3 .username", text=".Post-body"
    ),
    listing("Web Hosting Talk", wcxb(533), "li.postbit", author="a.username", text="blockquote.postcontent"),
    listing(
        "FlaskBB", ["magic-forum/4d0c2c013be04bb5"], "div.post-row", author=".author-name h4", text=".post-content"
    ),
]

HELD_OUT = MANUALS + SITES + LISTINGS
