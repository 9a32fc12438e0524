# Runs the example in json$code, and gives all that it printed, to 15 digits.
# The same file runs in Petri and in webR, where examples share one session.
local({
  before <- options(digits = 15, warn = -1, useFancyQuotes = FALSE, device = function(...) grDevices::pdf(NULL))
  all_before <- options()
  attached <- search()
  RNGkind("default", "default", "default")
  set.seed(1)
  # Petri's clock stands still, and it has neither files nor a pager.
  no_files <- function(...) stop("no files")
  stand_ins <- list(
    system.time = function(expr, ...) invisible(is.null(expr)), Sys.sleep = function(time) invisible(),
    tempfile = no_files, file.show = no_files
  )
  list2env(stand_ins, globalenv())

  printed <- utils::capture.output(for (statement in parse(text = json$code, keep.source = FALSE)) {
    tryCatch(
      suppressMessages({
        result <- withVisible(eval(statement, globalenv()))
        if (result$visible) print(result$value)
      }),
      error = function(e) cat("Error:", conditionMessage(e), "\n")
    )
  })

  grDevices::graphics.off()
  for (name in setdiff(search(), attached)) detach(name, character.only = TRUE)
  rm(list = ls(globalenv(), all.names = TRUE), envir = globalenv())
  options(c(all_before, sapply(setdiff(names(options()), names(all_before)), function(name) NULL)))
  options(before)
  list(printed = paste(printed, collapse = "\n"))
})
