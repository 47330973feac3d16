import random
from datetime import date, timedelta

import pytest
from selectolax.lexbor import LexborHTMLParser

from stream.errors import StreamError
from stream.wrappers import amounts, dates
from stream.wrappers.learn import naming
from stream.wrappers.parsing import parse_rules
from stream.wrappers.rules import Rules
from stream.wrappers.scoring import WHOLE, score
from stream.wrappers.spec import Field, Rule, to_toml

PAGE = """<head><noscript><img></noscript><base href="/shop/"></head>
<h1>Tea <b>&amp;</b> rice<script>x()</script></h1>
<table><tr><th>Old weight<td>9 kg<tr><th>Weight:<td>1,250.5 g</table>
<p class=price>Was <s>$9</s> $7.50</p><p class=empty></p><p class=empty>second</p>
<div id=info><b>Old Maker:</b> A<br><b>Maker:</b> 福建<br>Year: 2020</div>
<a class=tag href="a">red</a><a class=tag href="//me:secret@b.test/b">green</a>
<a class=tag href="javascript:x()">blue</a>
<time datetime="2024-02-03T04:05:06Z">yesterday</time><div class=text><p>one<p>two</div>
<script>var sku = "A&amp;1";</script>"""


def apply(toml, html=PAGE, url="https://a.test/p/1"):
    tree = LexborHTMLParser(html)
    before = tree.html
    records = Rules.parse(toml, "rules.toml").records(tree, html, url)
    assert tree.html == before
    return [record.fields for record in records]


@pytest.mark.parametrize(
    ("field", "expected"),
    [
        ('"h1"', "Tea & rice"),
        ('".text"', "one two"),
        ('".empty"', "second"),
        ('{ css = "td", label = "Weight", type = "number" }', 1250.5),
        ('{ css = ".price", own_text = true, type = "price" }', 7.5),
        ('{ css = "#info", after = "Maker:" }', "福建"),
        ('{ css = "#info", after = "Old Maker:", before = "Maker" }', "A"),
        ("{ css = '#info', regex = 'Year: (\\d+)', type = 'number' }", 2020),
        ('{ css = ".tag", type = "list" }', ["red", "green", "blue"]),
        ('{ css = ".tag", type = "list of url" }', ["https://a.test/shop/a", "https://b.test/b"]),
        ('{ css = "time", attribute = "datetime", type = "date" }', "2024-02-03T04:05:06"),
        ("{ after = 'sku = \"', before = '\"' }", "A&1"),
        ("{ after = '<th>', before = '<td>', type = 'list' }", ["Old weight", "Weight:"]),
        ('{ css = "h1", type = "date" }', None),
    ],
)
def test_a_field(field, expected):
    assert apply(f'[r.fields]\nanchor = "h1"\nvalue = {field}')[0]["value"] == expected


def test_records_span_siblings_and_may_require_a_field():
    html = "<dl><dt>a<dd>1<dt>b<dt>c<dd>note<dd>3<dd>4<dt></dl>"
    toml = '[r]\neach = "dt"\nsiblings = 2\n[r.fields]\nname = "dt"\nn = { css = "dd", type = "list of number"%s }'
    assert apply(toml % "", html) == [{"name": "a", "n": [1]}, {"name": "b", "n": None}, {"name": "c", "n": [3]}]
    assert [row["name"] for row in apply(toml % ", required = true", html)] == ["a", "c"]


def test_a_leading_arrow_means_a_child_and_patterns_stay_inside_their_record():
    html = "<li><p><b>deep</b></p><b>own</b> #1</li><li><b>next</b> #2</li>"
    found = apply("[r]\neach = 'li, dd'\n[r.fields]\nb = '> b'\nn = { regex = '#(\\d)' }", html)
    assert found == [{"b": "own", "n": "1"}, {"b": "next", "n": "2"}]


def test_rules_apply_only_to_their_urls():
    toml = "[p]\nurl = '/p/\\d'\nfields.a = 'h1'\n[q]\nurl = '/q/'\nfields.b = 'h1'"
    assert apply(toml) == [{"a": "Tea & rice"}]
    assert apply(toml, url="https://a.test/") == []


def test_an_exponential_pattern_gives_up_once_for_the_whole_page():
    html = f"<li>{'a' * 80}!</li>" * 3000
    toml = "[r]\nurl = '^h|(a|aa)+$'\neach = 'li'\n[r.fields]\nok = 'li'\nbad = { css = 'li', regex = '(a|aa)+$' }"
    assert [row["bad"] for row in apply(toml, html)] == [None] * 3000
    assert apply(toml, html, "a" * 80 + "!") == []


def test_deep_pages_need_no_recursion():
    assert apply("[r.fields]\nall = 'body'", "<div>" * 3000 + "deep") == [{"all": "deep"}]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('b = "div..x"', "not a CSS selector"),
        ('b = "//div[@id]"', "XPath"),
        ('b = "> a"', "not a CSS selector"),
        ('b = { css = "a", type = "prize" }', "Did you mean 'price'"),
        ('b = { ccs = "a" }', "Did you mean 'css'"),
        ('b = { css = "a", required = "yes" }', "true or false"),
        ('b = { css = "a", order = "ymd" }', '"dmy" or "mdy"'),
        ("b = { regex = '(' }", "not a regular expression"),
        ("b = { regex = '((a{999}){999}){999}' }", "too large"),
        ('b = { type = "date" }', "where its value is"),
        ('URL = "a"', "Rename"),
        ('A = "a"', "Rename"),
        ("b = 5", "a field is a selector"),
        ('b = { regex = "\\d" }', "single quotes"),
    ],
)
def test_a_mistake_names_its_line(line, message):
    with pytest.raises(StreamError, match=r"rules\.toml.*line 8\b") as caught:
        parse_rules(f'# b\n[q.fields]\nb = """\nh1"""\n\n[r.fields]\na = "h1"\n{line}\nc = "h2"\n', "rules.toml")
    assert message in str(caught.value)


@pytest.mark.parametrize("text", ["", "# nothing", 'title = "h1"', "[r]\neach = 'li'", "[[r]]\nfields.a = 'b'"])
def test_a_file_without_rules_shows_what_one_looks_like(text):
    with pytest.raises(StreamError, match=r"\[product\.fields\]"):
        parse_rules(text, "rules.toml")


@pytest.mark.parametrize("seed", range(5))
def test_written_rules_read_back_the_same(seed):
    chance = random.Random(seed)

    def text():
        return "x" + "".join(chance.choices("'\"\\\n\t\x7f价😀 #=.\\U00000022", k=chance.randint(0, 8)))

    fields = {f"{n}{text()}": Field(css='a[b="c"]', after=text(), label=text(), type="list of date") for n in range(20)}
    rules = {text(): Rule(url=r"a\.b", each="li", siblings=1, fields=fields | {"plain": Field(css="h1")})}
    assert parse_rules(to_toml(rules, {(name, "plain"): text() for name in rules}), "rules.toml") == rules


@pytest.mark.parametrize(
    ("read", "text", "expected"),
    [
        (amounts.number, "1,234", 1234),
        (amounts.number, "12,34,567", 1234567),
        (amounts.number, "1.234.567", 1234567),
        (amounts.number, "12,5 %", 12.5),
        (amounts.number, "−3 °C", -3),
        (amounts.number, "A-3", 3),
        (amounts.number, "阅读 1.2万", 12000),
        (amounts.number, "１２．５", 12.5),
        (amounts.number, "2 Billion users", 2_000_000_000),
        (amounts.number, "5 millionaires", 5),
        (amounts.price, "１２．５元", 12.5),
        (amounts.price, "$1.5 million", 1_500_000),
        (amounts.price, "£2.5m", 2_500_000),
        (amounts.price, "$1.5B", 1_500_000_000),
        (amounts.price, "2.5m cable, $4/m", 4),
        (amounts.price, "£2bn", 2_000_000_000),
        (amounts.price, "$12 100 sold", 12),
        (amounts.price, "$12 100 CAD", 12_100),
        (amounts.number, "3.4k posts", 3400),
        (amounts.number, "5km", 5),
        (amounts.number, "１２", 12),
        (amounts.number, "1.2.3", None),
        (amounts.number, "9" * 30, 1e30),
        (amounts.price, "2 for $5.99", 5.99),
        (amounts.price, "3 件 59 元 2 天", 59.0),
        (amounts.price, "1.299 €", 1299.0),
        (amounts.price, "19,99 € 29,99 €", 19.99),
        (amounts.price, "20€30€", 20.0),
        (amounts.price, "199 kr 2 st", 199.0),
        (amounts.price, "2 €19", 19.0),
        (amounts.price, "¥1 299", 1299.0),
        (amounts.price, "2 Rs. 499", 499.0),
        (amounts.price, "2 EUR 19.99", 19.99),
        (amounts.price, "¥299 500人付款", 299.0),
        (amounts.price, "¥299 500多人付款", 299.0),
        (amounts.price, "¥299 500 sold", 299.0),
        (amounts.price, "$12 100人付款", 12.0),
        (amounts.price, "$12 100+ sold", 12.0),
        (amounts.price, "¥1 299左右", 1299.0),
        (amounts.price, "¥59 万人民币", 590_000.0),
        (amounts.price, "Free", None),
        (dates.date, "发布于2024年3月5日 08:09", "2024-03-05T08:09:00"),
        (dates.date, "Sept. 3rd, 1975 at 12:05 AM", "1975-09-03T00:05:00"),
        (dates.date, "2024年3月5日 下午3:20", "2024-03-05T15:20:00"),
        (dates.date, "2024/3/5 上午 12:20:11", "2024-03-05T00:20:11"),
        (dates.date, "2024-03-05 中午11:50", "2024-03-05T11:50:00"),
        (dates.date, "2024年3月5日 星期二 15时20分", "2024-03-05T15:20:00"),
        (dates.date, "March 5,2024 | 3:20 pm", "2024-03-05T15:20:00"),
        (dates.date, "2024-03-05 3:20 下午", "2024-03-05T15:20:00"),
        (dates.date, "2024-03-05 9:20 下午茶", "2024-03-05T09:20:00"),
        (dates.date, "2024年3月5日 晚上1:30", "2024-03-05T01:30:00"),
        (dates.date, "2024年3月5日 晚上12:30", "2024-03-05T00:30:00"),
        (dates.date, "2024年3月5日 晚上8:30", "2024-03-05T20:30:00"),
        (dates.date, "截止2024年3月31日24:00", "2024-04-01T00:00:00"),
        (dates.date, "May 5, 2024 - 45:12", "2024-05-05"),
        (dates.date, "25/12/2024", "2024-12-25"),
        (dates.date, "01/02/2024", None),
        (dates.date, "2023-02-30", None),
    ],
)
def test_typed_values(read, text, expected):
    assert read(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    {
        "3万5千": 35_000,
        "3万5": 35_000,
        "３万５千": 35_000,
        "3 万 5 千": 35_000,
        "2千5百": 2500,
        "2千5百3十": 2530,
        "1万2千3": 12_300,
        "1万2345": 12_345,
        "3万零5": 30_005,
        "3万05": 30_005,
        "1万2000.5": 12_000.5,
        "1亿2000万": 120_000_000,
        "1億2,000萬": 120_000_000,
        "1亿2千万": 120_000_000,
        "1亿2": 120_000_000,
        "3千5百万": 35_000_000,
        "120百万": 120_000_000,
        "1.2万亿": 1_200_000_000_000,
        "-3万5千": -35_000,
        "3万5-4万": 35_000,
        "3万-5万": 30_000,
        "3万至5千万": 30_000,
        "3万5万": 30_000,
        "3-5万": 3,
        "3万 5千": 30_000,
        "1.2万300": 12_000,
        "100万3室": 1_000_000,
        "5千克": 5,
        "2024百度": 2024,
        "2024 十大": 2024,
        "29.9百草味": 29.9,
        "5.5 百事可乐": 5.5,
        "9 十月稻田": 9,
        "39.9 千禾酱油": 39.9,
        "3 千人": 3000,
        "120万89平米": 1_200_000,
        "5 百元": 500,
        "120 百万元": 120_000_000,
    }.items(),
)
def test_chinese_units(text, expected):
    assert amounts.number(f"共 {text}") == amounts.price(text) == expected


def test_raised_digits_do_not_join_the_number_before_them():
    rules = '[r.fields]\nprice = { css = "p", type = "price" }\nsold = { css = "i", type = "number" }'
    html = "<p><sup>$</sup><b>1,219</b><sup>95</sup></p><i>120<sup>1</sup></i>"
    assert apply(rules, html) == [{"price": 1219.95, "sold": 120}]
    assert amounts.price("1.219^95 €", ",") == 1219.95
    assert naming.typed(Field(), ["$19^95", "$7^00"])[0].type == "price"


def test_a_brand_after_a_price_is_no_unit():
    assert amounts.price("¥59 万利达音箱") == amounts.price("￥59.00 亿滋饼干") == 59
    assert amounts.price("¥59 万") == amounts.price("¥59 万起") == amounts.number("59 万粉丝") == 590_000


def test_a_price_in_several_units_is_found_beside_its_mark():
    assert amounts.price("2 件 3万5千元") == amounts.price("2 件 ¥3万5") == 35_000
    assert naming.typed(Field(), ["3万5千元", "1亿2000万元", "¥2千5"])[0].type == "price"
    assert naming.typed(Field(), ["3万5千", "2万1千"]) == (Field(type="number"), None)


@pytest.mark.parametrize("seed", range(3))
def test_amounts_and_days_read_back_in_every_spelling(seed):
    chance = random.Random(seed)
    for _ in range(300):
        amount = chance.randint(1, 10 ** chance.randint(2, 11)) / 100
        for marks in (",.", ".,", " ,", "'."):
            assert amounts.price(f"EUR {amount:,.2f}".translate(str.maketrans(",.", marks))) == amount
        day = date(1900, 1, 1) + timedelta(chance.randint(0, 50_000))
        for form, order in (("%d %B %Y", None), ("%b %d, %Y", None), ("%d/%m/%Y", "dmy"), ("%m/%d/%Y", "mdy")):
            assert dates.date(f"on {day:{form}}.", order) == day.isoformat()


def test_scores_count_values_and_whole_records():
    found = [{"a": 1.0, "b": "x"}, {"a": 2, "b": "wrong"}, {"a": 9, "b": None}]
    scores = score([(found, [{"a": "2", "b": "y"}, {"a": 1, "b": " x"}]), ([], [{"a": 9, "url": "other"}])])
    assert {name: (own.right, own.found, own.expected) for name, own in scores.items()} == {
        "a": (2, 3, 3),
        "b": (1, 2, 2),
        WHOLE: (1, 3, 3),
    }


def test_a_url_pattern_may_be_written_as_the_address_bar_shows_it():
    for written in ("/图书/", "/%E5%9B%BE%E4%B9%A6/"):
        toml = f"[p]\nurl = '{written}'\nfields.a = 'h1'"
        assert apply(toml, url="https://a.test/%E5%9B%BE%E4%B9%A6/1") == [{"a": "Tea & rice"}]
        assert apply(toml, url="https://a.test/%E5%9B%BE/1") == []
