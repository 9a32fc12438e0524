# Turns conditions into errors and logs that speak only of the author's code.

report_syntax_error <- function(error, last_line) {
  text <- conditionMessage(error)
  found <- regmatches(text, regexec("(?:(?:script|<input>):|line )(\\d+)", text, perl = TRUE))[[1L]]
  line <- if (length(found) > 0L) min(as.integer(found[[2L]]), last_line) else 0L
  message <- gsub("^script:\\d+:\\d+: | \\((script|<input>):\\d+:\\d+\\)", "", sub("\n.*", "", text))
  fail("compile_error", paste("syntax error:", message), line = line)
}

max_noted_frames <- 200L
max_stack_frames <- 20L

# A condition that gets here may still not end the script, as with message(e).
note_error <- function(error) {
  depth <- sys.nframe() # sys.calls() takes time in the square of it
  script$calls <- lapply(seq.int(max(1L, depth - max_noted_frames), depth - 1L), sys.call)
  script$error <- error
}

log_warning <- function(condition) {
  level <- getOption("warn")
  if (level >= 2L) return()
  script$warning <- conditionMessage(condition)
  if (level >= 0L) ask("log", describe_condition("Warning", condition))
  tryInvokeRestart("muffleWarning")
}

# The frames of Petri and of R's condition system.
plumbing <- c(
  ".handleSimpleError", "h", "withCallingHandlers", "tryCatchList", "tryCatchOne", "doTryCatch", "value[[3L]]",
  ".signalSimpleWarning", "withRestarts", "withOneRestart", "doWithOneRestart", "ask", "make_plain"
)

callee_of <- function(call) if (is.language(call[[1L]])) deparse(call[[1L]], nlines = 1L) else ""

is_authors <- function(call) {
  is.call(call) && !callee_of(call) %in% c("", plumbing) && !startsWith(callee_of(call), ".petri") &&
    !identical(as.list(call), as.list(quote(eval(script$code, globalenv()))))
}

brief <- function(call) {
  attr(call, "srcref") <- NULL
  text <- deparse(call, width.cutoff = 80L, nlines = 2L)
  if (length(text) > 1L || nchar(text, "bytes") > 100L) paste0(callee_of(call), "(...)") else text
}

describe_condition <- function(kind, condition) {
  call <- conditionCall(condition)
  paste0(kind, if (is_authors(call)) paste(" in", brief(call)), ": ", paste(conditionMessage(condition), collapse = "\n"))
}

statement_of <- function(call) {
  place <- attr(call, "srcref")
  if (identical(attr(place, "srcfile"), script$file)) place
}

# R knows only the statement. Within one of several lines, look for the calls' text.
line_within <- function(place, calls) {
  squeeze <- function(text) chartr("'", "\"", gsub("\\s", "", text))
  numbers <- seq(place[[1L]], place[[3L]])
  if (length(numbers) == 1L) return(numbers)
  lines <- squeeze(script$file$lines[numbers])
  for (call in rev(Filter(is_authors, calls))) {
    found <- grep(sub("...)", "", squeeze(brief(call)), fixed = TRUE), lines, fixed = TRUE)
    if (length(found) == 1L) return(numbers[[found]])
  }
  numbers[[1L]]
}

locate_error <- function(error, calls) {
  callees <- vapply(calls, callee_of, "")
  calls <- calls[cumsum(callees == "ask") == 0L]
  places <- lapply(calls, statement_of)
  # The last statement's own call is made under the two that as_block wraps it in.
  wrapped <- which(c(FALSE, callees == "")[seq_along(calls)] & lengths(places) == 0L)
  for (i in wrapped) places[i] <- places[i - 1L]
  known <- which(lengths(places) > 0L)
  if (length(known) == 0L) return(list(line = 0L, stack = ""))
  innermost <- max(known)
  line <- line_within(places[[innermost]], c(calls[innermost:length(calls)], list(conditionCall(error))))
  frames <- vapply(utils::head(rev(which(vapply(calls, is_authors, NA))), max_stack_frames), function(i) {
    at <- if (i == innermost) line else places[[i]][1L]
    paste0("at ", callees[[i]], "()", if (!is.null(at)) sprintf(" (line %d)", at))
  }, "")
  list(line = line, stack = paste(frames, collapse = "\n"))
}

explain <- function(error) {
  if (inherits(error, "packageNotFoundError")) return(paste0("; ", available_packages()))
  if (identical(conditionMessage(error), "cannot open the connection")) {
    return(paste0(" (", script$warning, "); scripts have no files to read or write"))
  }
  ""
}

report_failure <- function() {
  error <- script$error
  last <- trimws(geterrmessage())
  # These reach no calling handler.
  if (grepl("C stack usage|node stack overflow|protection stack overflow", last)) {
    fail("script_error", "stack overflow: the script's calls nest too deeply")
  }
  if (is.null(error)) fail("script_error", if (nzchar(last)) last else "the script stopped itself")
  place <- locate_error(error, script$calls)
  fail("script_error", paste0(describe_condition("Error", error), explain(error)), place$stack, place$line)
}
