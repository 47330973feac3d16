import random
import re

import pytest

from stream.errors import StreamError
from stream.wrappers.learn.learner import learn
from stream.wrappers.learn.repair import repair
from stream.wrappers.rules import Rules
from stream.wrappers.spec import to_toml
from tests.shop import LISTINGS, frame, goods, listing, product, sample
from tests.web import prose

FACTS = ("author", "published", "pages")


def apply(rule, html, *names):
    """Through a rules file, as a crawl would get them."""
    page = sample(html)
    records = Rules.parse(to_toml({"item": rule}), "learned").records(page.tree, html, "")
    return [{name: record.fields[name] for name in names or record.fields} for record in records]


def only(items, *names):
    return [{name: item[name] for name in names} for item in items]


@pytest.mark.parametrize("layout", LISTINGS)
@pytest.mark.parametrize("seed", range(3))
def test_one_listing_teaches_the_next_with_its_optional_field(layout, seed):
    rule = learn([sample(listing(goods(12, seed), layout))])
    unseen = goods(20, seed + 100)
    assert apply(rule, listing(unseen, layout)) == only(unseen, "title", "link", "author", "price")


@pytest.mark.parametrize("layout", ["table", "lines", "items"])
@pytest.mark.parametrize("seed", range(3))
def test_three_products_teach_the_rest(layout, seed):
    items = goods(20, seed)
    rule = learn([sample(product(item, layout)) for item in items[:3]])
    names = ("title", "price", "tags", *FACTS)
    assert set(rule.fields) == {*names, "description"}
    for item in items[3:]:
        assert apply(rule, product(item, layout)) == [
            only([item], *names)[0] | {"description": " ".join(item["description"])}
        ]


def test_a_further_page_adds_the_field_that_the_first_ones_lacked():
    items = [item | {"author": None} for item in goods(2)] + goods(1, seed=1)
    assert "author" not in learn([sample(product(item)) for item in items[:2]]).fields
    rule = learn([sample(product(item)) for item in items])
    assert [apply(rule, product(item))[0]["author"] for item in items] == [None, None, items[2]["author"]]


@pytest.mark.parametrize("layout", ["table", "lines", "items"])
def test_one_page_and_examples_teach_single_records(layout):
    first, *others = goods(12)
    examples = {"name": [first["title"]], "price": [f"¥{first['price']:,.2f}"], "pages": [str(first["pages"])]}
    rule = learn([sample(product(first, layout))], examples)
    for item in others:
        assert apply(rule, product(item, layout)) == [{"name": item["title"], **only([item], "price", "pages")[0]}]


@pytest.mark.parametrize("layout", LISTINGS)
def test_examples_from_a_listing_give_every_record(layout):
    items, unseen = goods(9), goods(15, seed=1)
    examples = {name: [items[1][name]] for name in ("title", "author", "link")}
    assert apply(learn([sample(listing(items, layout))], examples), listing(unseen, layout)) == only(unseen, *examples)


def test_a_price_with_raised_cents_may_be_given_as_a_browser_copies_it():
    rule = learn([sample("<h1>Tea</h1><p class=price>$19<sup>95</sup></p>")], {"price": ["$1995"]})
    assert apply(rule, "<h1>Rice</h1><p class=price>$7<sup>50</sup></p>") == [{"price": 7.5}]


def test_two_values_of_one_record_teach_a_list():
    items = goods(8)
    rule = learn([sample(product(items[2]))], {"tags": items[2]["tags"][:2]})
    assert [apply(rule, product(item))[0] for item in items] == only(items, "tags")


def test_the_url_pattern_takes_in_the_samples_kind_of_page():
    pages = [sample(product(item), f"https://a.test/books/2024/{n}.html?x=1") for n, item in enumerate(goods(2))]
    urls = ["http://a.test/books/2025/9.html", "https://a.test/about", "https://aXtest/books/1"]
    assert [bool(re.search(learn(pages).url, url)) for url in urls] == [True, False, False]


def test_dates_that_could_be_read_both_ways_stay_text():
    def kind(days):
        rows = "".join(f"<li><a href=/{n}>{prose(n, 5)}</a><span class=date>{day}</span>" for n, day in enumerate(days))
        field = learn([sample(frame(f"<ul>{rows}</ul>"))]).fields["date"]
        return field.type, field.order

    assert kind(["01/02/2024", "03/04/2024", "05/06/2024"]) == ("text", None)
    assert kind(["01/02/2024", "03/04/2024", "25/06/2024"]) == ("date", "dmy")


ARTICLE = f"<table class=layout><tr><td class=story><font>{prose(1)}</font></table>"


@pytest.mark.parametrize(
    ("pages", "examples", "message"),
    [
        ([product(goods(1)[0]), ARTICLE], None, "shares no template"),
        ([product(goods(1)[0])] * 2, None, "two different pages"),
        ([ARTICLE], None, "no repeated records"),
        ([frame("".join(f"<p>{prose(n)}</p>" for n in range(9)))], None, "no repeated records"),
        ([product(goods(1)[0])], None, "no repeated records"),
        (["<div id=app></div>"], None, "has no text"),
        ([ARTICLE], {"price": ["¥59.00"]}, "No page shows '¥59.00'"),
        ([ARTICLE], {"url": ["x"]}, "already have a column"),
    ],
)
def test_pages_that_teach_nothing_get_a_message(pages, examples, message):
    with pytest.raises(StreamError, match=message):
        learn([sample(page) for page in pages], examples)


@pytest.mark.parametrize("seed", range(40))
def test_any_markup_gives_a_message_or_rules_that_find_something(seed):
    chance = random.Random(seed)
    tags = ["div", "p", "li", "a href=/x", "h2", "td", "table", "dt", "dd", "b", "o:p", "my-tag", "img", "br", "time"]
    classes = ["", "a", "a b", "md:w-1/2", "价格", "9x", "-", "price"]
    texts = ["", " ", "Name:", "¥5", "5", "：", "2024-01-02", 'say "x"', "a\\b"]

    def markup(depth):
        if not depth or chance.random() < 0.2:
            return chance.choice(texts) + chance.choice(["", "{}"])
        tag = chance.choice(tags)
        inside = "".join(markup(depth - 1) for _ in range(chance.randint(1, 3)))
        return f'<{tag} class="{chance.choice(classes)}">{inside}</{tag.split()[0]}>' * chance.choice([1, 1, 3])

    template = markup(4)
    pages = [re.sub("{}", lambda _: prose(chance.random(), 2), template) for _ in range(chance.randint(1, 3))]
    try:
        rule = learn([sample(page) for page in pages], chance.choice([None, None, {"x": ["¥5"]}]))
    except StreamError as error:
        assert str(error).endswith(".")
    else:
        assert any(apply(rule, page) for page in pages)


@pytest.mark.parametrize("with_urls", [True, False])
def test_collected_records_repair_a_rule_after_a_redesign(with_urls):
    items = goods(30)
    rule = learn([sample(product(item)) for item in items[:3]])
    collected = [(item["link"], apply(rule, product(item))[0]) for item in items]
    changed = [items[0], items[1], items[5] | {"price": 1.0}]
    done = repair(rule, [sample(product(i, "lines"), i["link"] * with_urls) for i in changed], collected)
    assert (set(done.mended), done.lost) == ({"title", "price", *FACTS}, [])
    assert done.rule.fields["description"] == rule.fields["description"]
    for item in goods(10, seed=1):
        assert apply(done.rule, product(item, "lines")) == apply(rule, product(item))


@pytest.mark.parametrize("layout", ["table", "definitions"])
def test_a_listing_is_repaired_though_some_records_are_new(layout):
    items, unseen = goods(12), goods(9, seed=2)
    rule = learn([sample(listing(items))])
    collected = [("/list", fields) for fields in apply(rule, listing(items))]
    done = repair(rule, [sample(listing(goods(4, seed=1) + items[:8], layout))], collected)
    assert apply(done.rule, listing(unseen, layout)) == apply(rule, listing(unseen))


def test_a_field_that_is_gone_is_reported_and_kept():
    items = goods(3)
    rule = learn([sample(product(item)) for item in items])
    page = re.sub('<p class="price">.*?</p>', "", product(items[0]))
    done = repair(rule, [sample(page)], [("", apply(rule, product(items[0]))[0])])
    assert (done.rule, done.mended, done.lost) == (rule, [], ["price"])


def test_without_records_a_rule_is_widened_to_a_page_that_it_missed():
    items = goods(3)
    rule = Rules.parse("[item.fields]\nprice = { css = 'p.price.new', type = 'price' }", "rules.toml").specs["item"]
    pages = [product(items[0]).replace('"price"', '"price new"'), product(items[1])]
    done = repair(rule, [sample(page) for page in pages], [])
    assert apply(done.rule, product(items[2])) == only(items[2:], "price")


def columns(records):
    return [[record[name] for record in records] for name in records[0]]


def test_dialogs_do_not_make_their_openers_the_records():
    names = [prose(n, 2) for n in range(12)]
    cards = "".join(f'<div class="item"><a href="/{n}">{name}</a></div>' for n, name in enumerate(names))
    terms = "".join(
        f'<div class="terms"><a href="/t{n}">Terms {n}</a><dialog><h2>{prose(f"h{n}", 2)}</h2>'
        f"<p>{prose(f'p{n}', 200)}</p><small>{prose(f's{n}', 9)}</small></dialog></div>"
        for n in range(3)
    )
    page = frame(f"<section>{cards}</section><div>{terms}</div>")
    assert names in columns(apply(learn([sample(page)], many=True), page))


def test_a_plain_list_wins_over_richer_questions_beside_it():
    names = [prose(n, 6) for n in range(20)]
    cards = "".join(f'<div class="item"><a href="/{n}">{name}</a></div>' for n, name in enumerate(names))
    questions = "".join(
        f'<li><h3>{prose(f"q{n}", 6)}</h3><p>{prose(f"a{n}", 30)}</p><a href="/q{n}">{prose(f"l{n}", 2)}</a></li>'
        for n in range(8)
    )
    page = frame(f'<section>{cards}</section><ul class="faq">{questions}</ul>')
    assert names in columns(apply(learn([sample(page)], many=True), page))


def test_two_numbered_posts_win_over_the_boxes_that_look_like_them():
    def box(n, mark=""):
        cells = f'<td><a href="/{n}">{prose(f"a{n}", 1)}</a></td><td><div>{prose(n, 30)}</div></td>'
        return f'<div class="box"><table {mark}><tr>{cells}</tr></table></div>'

    page = frame(f"{box(0)}<div class=posts>{box(1, 'id=post2017')}{box(2, 'id=post2018')}</div>")
    assert [prose(1, 30), prose(2, 30)] in columns(apply(learn([sample(page)], many=True), page))


def test_a_name_is_one_field_though_some_are_coloured():
    names = [prose(n, 1) for n in range(6)]
    shown = [f'<span style="color: red"><b>{name}</b></span>' if n % 2 else name for n, name in enumerate(names)]
    posts = (
        f'<div class="post"><a class="author">{name}</a><div class="body">{prose(name, 20)}</div></div>'
        for name in shown
    )
    page = frame("".join(posts))
    assert apply(learn([sample(page)]), page, "author") == [{"author": name} for name in names]


def test_links_in_a_row_are_told_apart_by_their_labels():
    def page(n, labels=("Next", "Up", "Previous")):
        links = " ".join(f'<b>{label}:</b> <a href="/{label}{n}">{label} of {n}</a>' for label in labels)
        return frame(f'<div class="links">{links}</div><h1>{prose(n, 3)}</h1>')

    rule = learn([sample(page(n)) for n in range(3)], many=False)
    assert apply(rule, page(9, ("Up", "Previous")), "next", "up") == [{"next": None, "up": "Up of 9"}]


def test_a_text_that_the_samples_divide_alike_is_still_one_field():
    def page(n, parts):
        text = "".join(f'<div class="part">{prose((n, part), 30)}</div>' for part in range(parts))
        return frame(f'<h1>{prose(n, 3)}</h1><div class="body">{text}</div>')

    rule = learn([sample(page(n, 3)) for n in range(3)], many=False)
    assert apply(rule, page(9, 5), "body") == [{"body": " ".join(prose((9, part), 30) for part in range(5))}]


def test_headlines_and_texts_that_start_alike_stay_whole():
    def page(n, start):
        text = "".join(f"<p>{start}{prose((n, part), 30)}</p>" for part in range(n + 1))
        return frame(f'<h1>{start}{prose(n, 3)}</h1><div class="body"><figure>{start}{n}</figure>{text}</div>')

    rule = learn([sample(page(n, "Photo: ")) for n in range(3)], many=False)
    assert apply(rule, page(0, ""), "title", "body") == [{"title": prose(0, 3), "body": f"0 {prose((0, 0), 30)}"}]


def test_a_plain_headline_and_a_date_are_kept_among_many_other_values():
    def page(n):
        others = "".join(f'<div class="{prose(i, 1)[:-1]}">{prose((n, i), 12)}</div>' for i in range(40))
        return frame(f"{others}<div><font>{prose(n, 3)}</font></div><i>2024-03-0{n + 1}</i>", f"{prose(n, 3)} - News")

    rule = learn([sample(page(n)) for n in range(3)], many=False)
    assert {prose(5, 3), "2024-03-06"} <= set(apply(rule, page(5))[0].values())


def test_goods_win_over_the_longer_advice_below_them():
    names = [prose(n, 3) for n in range(8)]
    cards = "".join(
        f'<li><img src="/{n}.jpg"><a href="/{n}">{name}</a><span>${n + 10}.99</span></li>'
        for n, name in enumerate(names)
    )
    advice = "".join(
        f'<div class="advice"><h2>{prose(f"h{n}", 4)}</h2><p>{prose(f"p{n}", 30)}</p></div>' for n in range(7)
    )
    page = frame(f"<ul>{cards}</ul><section>{advice}</section>")
    assert names in columns(apply(learn([sample(page)], many=True), page))


def test_an_example_means_the_value_and_not_the_box_that_elsewhere_holds_more():
    cards = (
        f'<div class="card"><h2>{prose(n, 3)}</h2><div class="cost"><span class="current">${n + 10}</span>'
        f"{'<s>$99</s>' * (n > 3)}</div></div>"
        for n in range(8)
    )
    page = frame("".join(cards))
    rule = learn([sample(page)], {"price": ["$10", "$11"]}, many=True)
    assert apply(rule, page) == [{"price": n + 10} for n in range(8)]


def test_examples_from_the_first_posts_are_not_taken_from_later_quotes():
    names = [prose(n, 1)[:-1] for n in range(7)]
    quotes = "".join(f"<blockquote><cite>{names[n]} said:</cite>{prose(f't{n}', 9)}</blockquote>" for n in (0, 1))
    posts = (
        f'<article><h4>{name}</h4><div class="body">{quotes * (n > 2)}{prose(f"t{n}", 9)}</div></article>'
        for n, name in enumerate(names)
    )
    page = frame("".join(posts))
    rule = learn([sample(page)], {"author": names[:2], "text": [prose("t0", 9), prose("t1", 9)]}, many=True)
    assert apply(rule, page, "author") == [{"author": name} for name in names]


def test_a_colon_inside_brackets_makes_no_label():
    def page(n):
        return frame(f'<h1>{prose(n, 3)}</h1><div class="byline">Newsroom (source: {prose(n, 1)}) staff</div>')

    rule = learn([sample(page(n)) for n in range(3)], many=False)
    assert apply(rule, page(7), "byline") == [{"byline": f"Newsroom (source: {prose(7, 1)}) staff"}]


@pytest.mark.parametrize(
    ("form", "expected"),
    [
        ("March 5 2024 10:2{}", "2024-03-05T10:23:00"),
        ("Posted today 10:2{}", "Posted today 10:23"),
        ("Ref. no: A{}", "A3"),
        ("【价格】：{}9元", 39),
        ("评分：{}/10", "3/10"),
        ("ISBN-13:978000000000{}", "9780000000003"),
    ],
)
def test_a_label_is_cut_from_a_value_and_an_hour_is_no_label(form, expected):
    rows = (f'<li><h3><a href="/{n}">{prose(n, 4)}</a></h3><span class="w">{form.format(n)}</span>' for n in range(6))
    page = frame(f"<ul>{''.join(rows)}</ul>")
    assert expected in apply(learn([sample(page)], many=True), page)[3].values()
