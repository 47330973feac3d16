import { get, poll } from "./api.js";
import { $, element, fillTable, say } from "./dom.js";
import { duration, seconds, whole } from "./format.js";

const query = { q: "", sort: "queued", order: "desc", limit: 50 };

function show(table) {
  if (!table) return fillTable("hosts", [], "Reading the hosts.");
  const cell = (text) => element("td", { className: "n" }, text);
  fillTable(
    "hosts",
    table.hosts.map((host) =>
      element(
        "tr",
        { tone: host.state },
        element("td", { className: "dot", title: host.name }, host.name),
        cell(whole(host.queued)),
        cell(whole(host.pages)),
        cell(seconds(host.delay)),
        cell(whole(host.errors)),
        element("td", {}, host.why),
      ),
    ),
    query.q ? "No host has that in its name." : "No hosts yet.",
  );
  const part = table.hosts.length < table.found ? `first ${table.hosts.length} of ` : "";
  const age = table.age > 10 ? `, as of ${duration(table.age)} ago` : "";
  say("hosts-note", `${part}${whole(table.found)}${query.q ? " found" : ""}${age}`);
}

export function watchHosts() {
  const refresh = poll(2000, () => get("hosts", query), show);
  let typing;
  $("search").addEventListener("input", () => {
    query.q = $("search").value;
    clearTimeout(typing);
    typing = setTimeout(refresh, 150);
  });
  $("host-columns").addEventListener("click", ({ target }) => {
    const column = target.closest("[data-sort]");
    if (!column) return;
    const { sort } = column.dataset;
    const ascending = sort === query.sort ? query.order === "desc" : sort === "name";
    Object.assign(query, { sort, order: ascending ? "asc" : "desc" });
    $("host-columns").querySelector("[aria-sort]").removeAttribute("aria-sort");
    column.setAttribute("aria-sort", ascending ? "ascending" : "descending");
    refresh();
  });
}
