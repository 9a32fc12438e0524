// Runs the examples of R's stats package in stock webR, and saves each with what it printed.
// Usage: node reference.mjs WEBR_DIR EXAMPLE_R OUTPUT_JSON
import {readFileSync, writeFileSync} from "node:fs";
import {createRequire} from "node:module";
import process from "node:process";

const [webRDir, runnerPath, outputPath] = process.argv.slice(2);
const {WebR} = createRequire(import.meta.url)(`${webRDir}/dist/webr.cjs`);
const webR = new WebR({interactive: false, REnv: {R_HOME: "/usr/lib/R", R_ENABLE_JIT: "0", TZ: "UTC", LANG: "C.UTF-8"}});
await webR.init();

const namesAndCode = await webR.evalRRaw(`local({
  code <- vapply(tools::Rd_db("stats"), function(page) paste(capture.output(tools::Rd2ex(page)), collapse = "\\n"), "")
  c(rbind(sub("[.]Rd$", "", basename(names(code))), code)[, nzchar(code)])
})`, "string[]");

const codeOf = new Map(namesAndCode.flatMap((name, i) => (i % 2 === 0 ? [[name, namesAndCode[i + 1]]] : [])));

// Petri has no help pages, so an example that runs another gets that one's code.
const expand = code => code.replace(/^(?:utils::)?example\("?([\w.]+)"?[^)]*\)/gm, (_, name) => expand(codeOf.get(name) ?? ""));

const runner = readFileSync(runnerPath, "utf8");
const examples = [];
for (const name of codeOf.keys()) {
  const code = expand(codeOf.get(name));
  const printed = await webR.evalRString("json <- list(code = code); eval(parse(text = runner))$printed", {
    env: {code, runner}, captureStreams: false, captureConditions: false, captureGraphics: false,
  });
  examples.push({name, code, printed});
}
writeFileSync(outputPath, JSON.stringify(examples));
webR.close();
