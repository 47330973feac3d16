export class Refused extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export async function get(path, query = {}) {
  const token = sessionStorage.getItem("token");
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  const response = await fetch(`api/${path}?${new URLSearchParams(query)}`, {
    headers,
    signal: AbortSignal.timeout(15000),
  });
  if (!response.ok) throw new Refused(response.status, await response.text());
  return response.json();
}

// Asks again and again while the page is in view. The returned function asks at once, and drops any older answer.
export function poll(every, ask, show, fail = () => {}) {
  let timer;
  let turn = 0;
  async function again() {
    clearTimeout(timer);
    const own = ++turn;
    if (document.hidden) return;
    const ifLatest = (act) => (result) => {
      if (own !== turn) return;
      timer = setTimeout(again, every);
      act(result);
    };
    await ask().then(ifLatest(show), ifLatest(fail));
  }
  document.addEventListener("visibilitychange", again);
  again();
  return again;
}
