import { showCharts } from "./charts.js";
import { $, element, fill, fillList, fillTable, say } from "./dom.js";
import { NONE, bytes, counted, duration, language, percent, seconds, short, sum, whole } from "./format.js";

export function showVerdict(state, sentence, warnings = []) {
  $("verdict").dataset.tone = state;
  say("state", state);
  fill(
    $("sentence"),
    sentence.split("`").map((part, index) => (index % 2 ? element("code", {}, part) : part)),
  );
  fill(
    $("warnings"),
    warnings.map((warning) => element("li", {}, warning)),
  );
}

export function showOverview(view) {
  const { diagnosis, status, workers = [] } = view;
  const dead = ["done", "stopped"].includes(diagnosis.state) ? 0 : workers.filter((worker) => !worker.alive).length;
  const warnings = [
    ...(dead ? [`${counted(dead, "worker")} died in the last ten minutes.`] : []),
    ...(status?.warnings ?? []),
  ];
  showVerdict(diagnosis.state, diagnosis.sentence, warnings);
  const main = document.querySelector("main");
  main.hidden = !status;
  main.classList.toggle("stale", diagnosis.bottleneck === "server");
  if (!status) return;
  document.title = `${diagnosis.state} · ${status.name} · crawlstream`;
  say("name", status.name);
  say("ran", `${view.local ? "On one machine" : "Cluster"}${view.ran ? ` · ${duration(view.ran)} of crawling` : ""}`);
  showFigures(view);
  showCharts(view.series);
  showWorkers(view);
  showMix(view);
}

function showFigures({ status, errors, diagnosis, time_left: left }) {
  const figure = (id, value, note) => (say(id, value), say(`${id}-note`, note));
  const share = (part, all, of) => (all ? `${percent(part / all)} of ${of}` : "none yet");
  const finished = sum(status.outcomes);
  const pending = status.uncommitted ? `${counted(status.uncommitted, "URL")} not yet in Parquet` : "all in Parquet";
  figure("pages", whole(status.pages), finished || status.uncommitted ? pending : "none yet");
  figure("duplicates", whole(status.duplicates), share(status.duplicates, status.pages + status.duplicates, "pages"));
  figure("finished", whole(finished), `of ${whole(status.seen)} seen`);
  figure("errors", whole(sum(errors)), share(sum(errors), finished, "URLs"));
  const later = status.retrying ? `, ${counted(status.retrying, "URL")} for later` : "";
  figure("queued", whole(status.queued), `${counted(status.active_hosts, "host")} active${later}`);
  const why = { running: "no end in sight yet", done: "finished" }[diagnosis.state] ?? `while ${diagnosis.state}`;
  figure("left", left ? `≈ ${left}` : NONE, left ? "at the present pace" : why);
}

function showWorkers({ workers, at, steps }) {
  const cell = (text) => element("td", { className: "n" }, text);
  const ordered = workers.toSorted((a, b) => a.alive - b.alive || a.kind.localeCompare(b.kind));
  fillTable(
    "workers",
    ordered.map((worker) =>
      element(
        "tr",
        { tone: worker.alive ? "active" : "dead" },
        element("td", { className: "dot", title: worker.name }, worker.name),
        element("td", {}, worker.kind),
        ...[short(worker.rates.urls ?? 0), `${whole(worker.cpu * 100)}%`, bytes(worker.memory)].map((text) =>
          cell(worker.alive ? text : NONE),
        ),
        cell(`${worker.alive ? "" : "dead, "}${duration(at - worker.at)} ago`),
      ),
    ),
    "No worker is running.",
  );
  const alive = workers.filter((worker) => worker.alive).length;
  say("workers-note", alive ? `${alive} alive` : "");
  say("steps-note", sum(steps) ? `${seconds(sum(steps))} of CPU a page` : "");
  showBars("steps", steps, 10, "Measured once pages are processed.", { value: seconds });
}

function showMix({ status }) {
  const ofPages = (count) => percent(count / status.pages);
  showBars("topics", status.topics, 11, "No pages yet.", { value: ofPages });
  showBars("languages", status.languages, 4, "No pages yet.", { value: ofPages, name: language });
  // These two would be counted twice: they have a figure above, or a row among the outcomes.
  const { ok, duplicate, ...reasons } = status.outcomes;
  for (const [reason, count] of Object.entries(status.left_out)) {
    if (reason !== "unreachable") reasons[reason] = (reasons[reason] ?? 0) + count;
  }
  showBars("reasons", reasons, 6, "Nothing was left out.", { value: short });
}

function showBars(id, counts, most, whenEmpty, { value, name = String }) {
  const rows = Object.entries(counts)
    .map(([key, count]) => [name(key), count])
    .sort((a, b) => b[1] - a[1]);
  if (rows.length > most) {
    const rest = rows.splice(most - 1);
    rows.push([
      `${rest.length} others`,
      sum(rest.map((row) => row[1])),
      rest.map(([key, count]) => `${key}: ${value(count)}`).join("\n"),
    ]);
  }
  const largest = Math.max(...rows.map((row) => row[1]));
  fillList(
    id,
    rows.map(([label, count, title = label]) => {
      const bar = element("i", {});
      bar.style.width = `${Math.round((100 * count) / largest)}%`;
      return element(
        "li",
        { title },
        element("span", {}, label),
        element("div", {}, bar),
        element("span", {}, value(count)),
      );
    }),
    whenEmpty,
  );
}
