// Adds line numbers and keys to the editor, and sends its form without leaving
// the page, so that the caret and the undo history stay. The form works without it.

const form = document.getElementById("editor");
const gutter = document.getElementById("gutter");
const answer = document.getElementById("answer");
const {source, language} = form.elements;
let tabLeaves = false;
let pushed = false;

function numberLines() {
  gutter.textContent = source.value.split("\n").map((_, i) => i + 1).join("\n") + "\n\n\n";
  gutter.scrollTop = source.scrollTop;
}

// Unlike setting the value, this can be undone.
function type(event, text) {
  event.preventDefault();
  document.execCommand("insertText", false, text);
}

const lineStart = () => source.value.slice(0, source.selectionStart).lastIndexOf("\n") + 1;

function breakLine(event) {
  type(event, "\n" + source.value.slice(lineStart(), source.selectionStart).match(/^[ \t]*/)[0]);
}

function indent(event) {
  const step = language.value === "python" ? "    " : "  ";
  if (source.selectionStart === source.selectionEnd) return type(event, step);
  source.selectionStart = lineStart();
  type(event, source.value.slice(source.selectionStart, source.selectionEnd).replace(/^(?=.)/gm, step));
}

function showProblem(text) {
  const notice = Object.assign(document.createElement("p"), {className: "notice bad sentence", textContent: text});
  answer.replaceChildren(notice);
}

async function send(button) {
  const response = await fetch(form.action, {method: "POST", body: new URLSearchParams(new FormData(form, button))});
  if (response.redirected) {
    pushed = true;
    return location.assign(response.url);
  }
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const fresh = page.getElementById("answer");
  if (fresh) answer.replaceChildren(...fresh.childNodes);
  else showProblem(page.getElementById("problem")?.textContent ?? `The server answered ${response.status}.`);
}

source.addEventListener("input", numberLines);
source.addEventListener("beforeinput", event => event.inputType === "insertLineBreak" && breakLine(event));
source.addEventListener("scroll", () => { gutter.scrollTop = source.scrollTop; });
// Whoever only tabs through the page is not caught in the field.
source.addEventListener("focus", () => { tabLeaves = true; });
source.addEventListener("click", () => { tabLeaves = false; });
source.addEventListener("keydown", event => {
  if (event.key === "Tab" && !event.shiftKey && !tabLeaves) indent(event);
  tabLeaves = event.key === "Escape";
});

form.addEventListener("keydown", event => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    form.requestSubmit(document.getElementById("run"));
  }
});

form.addEventListener("submit", async event => {
  event.preventDefault();
  if (form.ariaBusy === "true") return;
  form.ariaBusy = answer.ariaBusy = "true";
  await send(event.submitter).catch(() => showProblem("The server does not answer. The draft is still here; try again."));
  form.ariaBusy = answer.ariaBusy = "false";
  answer.scrollIntoView({block: "nearest"});
});

addEventListener("beforeunload", event => {
  if (!pushed && source.value !== source.defaultValue) event.preventDefault();
});

numberLines();
