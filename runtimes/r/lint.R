# Lints the repository's R code; run it from the root.
# The guest's files share one environment, which the linter of undefined names cannot know.
linters <- lintr::linters_with_defaults(
  line_length_linter = lintr::line_length_linter(140L), object_usage_linter = NULL, cyclocomp_linter = lintr::cyclocomp_linter(30L)
)
files <- Sys.glob(c("runtimes/r/*.R", "runtimes/r/guest/*.R", "test/conformance/r/*.R", "docs/examples/r/*.R", "test/*/*/*.R"))
found <- do.call(c, lapply(unique(files), lintr::lint, linters = linters))
for (lint in found) print(lint)
quit(status = min(1L, length(found)))
