import ssl

import trustme

from tests.product import outcomes, rows, run
from tests.web import Reply, html


def test_a_site_over_tls_with_a_sitemap_and_wishes(serve, out, tmp_path):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    pages = {
        "/robots.txt": "User-agent: *\nContent-Signal: search=yes\nSitemap: /map",
        "/map": "<urlset><url><loc>/text</loc></url><url><loc>/noai</loc></url></urlset>",
        "/": html(0, ["/gate"]),
        "/text": Reply("A plain <text> file, with a sentence in it.", headers={"Content-Type": "text/plain"}),
        "/noai": html(1, head="<meta name=robots content=noai>"),
        "/gate": Reply("<title>Just a moment...</title>", 403),
    }
    url, env = serve(pages, tls=context).url(), {"SSL_CERT_FILE": str(tmp_path / "ca.pem")}
    done = run("crawl", url, "--out", out, "--delay", 0, "--skip-opted-out", env=env)
    assert outcomes(out) == {"/": "ok", "/map": "listing", "/text": "ok", "/noai": "opted-out", "/gate": "blocked"}
    assert [row["signals"] for row in rows(out)] == [["search=yes"]] * 2
    assert any("<text>" in row["text"] for row in rows(out))
    assert "blocked 127.0.0.1" in done.stdout + done.stderr
