// Keeps the parts of a page that have data-live up to date. The server renders
// and escapes them, so no text is ever put together here.

const stale = document.getElementById("stale");
const interval = location.pathname.startsWith("/batches/") ? 1000 : 3000;
const controls = "a, button, input, select, [tabindex]";

// A part stays as it is while someone copies from it, or reads a plot's figures.
function inUse(part) {
  const selection = getSelection();
  return (!selection.isCollapsed && part.contains(selection.anchorNode)) || part.querySelector("svg rect:hover, :active");
}

function replace(part, fresh) {
  const focused = document.activeElement;
  const target = element => element.href ?? element.form?.action + element.name;
  const twin = part.contains(focused) && [...fresh.querySelectorAll(controls)].find(other => target(other) === target(focused));
  part.replaceWith(fresh);
  if (twin) twin.focus({preventScroll: true});
}

async function refresh() {
  const response = await fetch(location.href);
  if (response.redirected || response.status === 404) return location.reload();
  if (!response.ok) throw new Error(response.statusText);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const part of document.querySelectorAll("[data-live]")) {
    const fresh = page.getElementById(part.id);
    if (fresh && !fresh.isEqualNode(part) && !inUse(part)) replace(part, fresh);
  }
}

while (document.querySelector("[data-live]")) {
  await new Promise(resolve => setTimeout(resolve, interval));
  if (!document.hidden) stale.hidden = await refresh().then(() => true, () => false);
}
