import { get, poll } from "./api.js";
import { $, element, fill, fillList, say } from "./dom.js";
import { language, percent } from "./format.js";

const tags = (...texts) => texts.filter(Boolean).map((text) => element("span", { className: "tag" }, text));

// A URL is shown and never linked, so that a click cannot take the operator to a crawled site.
function show(pages) {
  const held = $("latest").querySelector("button") && $("latest").matches(":hover, :has(:focus-visible)");
  say("latest-note", held ? "held while you point at them" : "");
  if (held) return;
  fillList(
    "latest",
    pages.map((page) =>
      element(
        "li",
        {},
        element(
          "button",
          { value: page.id },
          element("bdi", { lang: page.language ?? "" }, page.title || "Untitled"),
          element("span", { className: "tags" }, ...tags(page.topic, page.language)),
          element("bdi", { className: "note" }, page.url),
        ),
      ),
    ),
    "No pages yet.",
  );
}

async function open(id) {
  const page = await get(`pages/${id}`).catch((error) => ({ title: "Not available", url: "", text: error.message }));
  const topic = page.topic && `${page.topic} ${percent(page.topic_score ?? 1)}`;
  $("reader-title").lang = $("reader-text").lang = page.language ?? "";
  say("reader-title", page.title || "Untitled");
  say("reader-url", page.url);
  fill($("reader-facts"), tags(topic, page.language && language(page.language), page.author, page.published));
  say("reader-text", page.text);
  $("reader").showModal();
  $("reader").scrollTop = 0;
}

export function watchPages() {
  poll(2000, () => get("pages"), show);
  $("latest").addEventListener(
    "click",
    ({ target }) => target.closest("button") && open(target.closest("button").value),
  );
  $("reader").addEventListener(
    "click",
    ({ target }) => [$("reader"), $("reader-close")].includes(target) && $("reader").close(),
  );
}
