import { get, poll } from "./api.js";
import { $ } from "./dom.js";
import { watchHosts } from "./hosts.js";
import { showOverview, showVerdict } from "./overview.js";
import { watchPages } from "./pages.js";

const spans = [...$("spans").children];
let seconds = sessionStorage.getItem("seconds") ?? spans[0].dataset.seconds;
let last;

function show(view) {
  $("login").hidden = true;
  showOverview(view);
  if (view.status && !last) {
    watchHosts();
    watchPages();
  }
  if (view.status) last = view;
}

function fail(error) {
  if (error.status === 401) {
    const sentence = sessionStorage.getItem("token")
      ? "That is not this dashboard's token."
      : "This dashboard needs its token.";
    $("login").hidden = false;
    showVerdict("locked", sentence);
  } else if (last?.status.done) {
    showVerdict("done", "The crawl is done and its dashboard has closed. `crawlstream dashboard` opens it again.");
  } else {
    document.querySelector("main").classList.add("stale");
    showVerdict("offline", "The dashboard does not answer, so these figures are old. Still trying.");
  }
}

const refresh = poll(1000, () => get("overview", { seconds }), show, fail);

function markSpan() {
  spans.forEach((button) => button.setAttribute("aria-pressed", button.dataset.seconds === seconds));
}

markSpan();
spans.forEach((button) =>
  button.addEventListener("click", () => {
    seconds = button.dataset.seconds;
    sessionStorage.setItem("seconds", seconds);
    markSpan();
    refresh();
  }),
);

$("login").addEventListener("submit", (event) => {
  event.preventDefault();
  // A header can carry nothing else.
  sessionStorage.setItem(
    "token",
    $("token")
      .value.trim()
      .replace(/[^ -~]/g, "?"),
  );
  refresh();
});
