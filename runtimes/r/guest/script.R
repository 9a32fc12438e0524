# Loads a script and runs it on an item. It runs in the global environment, as it
# would under Rscript, so that its classes and methods are found.

script <- new.env()

# Attached behind the global environment, where rm(list = ls()) does not reach.
given <- attach(NULL, name = "petri")

load_script <- function(compiles) {
  lines <- ask("source")
  script$file <- srcfilecopy("script", lines)
  parsed <- tryCatch(
    withCallingHandlers(parse(text = lines, srcfile = script$file), warning = function(w) invokeRestart("muffleWarning")),
    error = function(e) report_syntax_error(e, length(lines))
  )
  mentioned <- all.names(parsed)
  script$locks_context <- "ctx" %in% mentioned && !rebinds_context(lines)
  script$code <- as_block(parsed, if (compiles && has_loop(mentioned)) compiler_scope(mentioned))
  preload_packages(lines)
  # A function or data set that is still on disk would be read by every item.
  mget(unique(mentioned), globalenv(), ifnotfound = list(NULL), inherits = TRUE)
}

has_loop <- function(names) any(c("for", "while", "repeat") %in% names)

# The compiler takes a name that it cannot see assigned for base R's, so that T
# would be TRUE in a loop even after another statement set it.
compiler_scope <- function(mentioned) {
  assigned <- mentioned[which(mentioned %in% c("<-", "<<-", "=")) + 1L]
  names <- setdiff(c("T", "F", "pi", assigned), c("[", "[[", "$", "@", NA))
  list2env(sapply(names, function(name) identity), parent = globalenv())
}

# `ctx$a <- 1` is an error, unless the script takes the name for something else.
rebinds_context <- function(lines) {
  any(grepl("(?<![\\w.$@])ctx\\s*(<<?-|in\\b)|(^|[;{])\\s*ctx\\s*=(?!=)|->\\s*ctx\\b|[\"']ctx[\"']", lines, perl = TRUE))
}

# The block reaches keep_last only if the script did not return. Given a scope, it
# has the statements with loops compiled; the rest would gain nothing.
as_block <- function(parsed, scope) {
  statements <- if (length(parsed) > 0L) as.list(parsed) else list(NULL)
  places <- attr(parsed, "srcref")
  last <- length(statements)
  # From within an argument, a compiled return() still leaves the script.
  wrap <- function(i) as.call(list(withVisible, statements[[i]]))
  looping <- if (!is.null(scope)) which(vapply(statements, function(statement) has_loop(all.names(statement)), NA))
  if (!last %in% looping) statements[[last]] <- wrap(last)
  for (i in looping) statements[[i]] <- compiler::compile(wrap(i), scope, list(suppressAll = TRUE), places[[i]])
  statements[[last]] <- as.call(list(keep_last, statements[[last]]))
  structure(as.call(c(list(as.name("{")), statements)), srcref = c(places[1L], places), srcfile = script$file)
}

# Assignments are invisible, and so are print and the like, which give back their argument.
keep_last <- function(last) {
  script$last <- if (last$visible && is.list(last$value)) last$value
  script$ended <- TRUE
}

run_item <- function() {
  input <- ask("input")
  given$json <- given$data <- given$input_data <- input[[1L]]
  given$ctx <- input[[2L]]
  if (script$locks_context) {
    assign("ctx", input[[2L]], globalenv())
    lockBinding("ctx", globalenv())
  }
  value <- withCallingHandlers(eval(script$code, globalenv()), error = note_error, warning = log_warning)
  result <- result_of(value)
  if (!ask("result", result)) {
    ask("result", tryCatch(make_plain(result), error = function(e) fail("invalid_output", conditionMessage(e))))
  }
}

# `output` is empty until the script assigns it, by either `<-` or `<<-`.
output_binding <- function(value) {
  if (missing(value)) get0("output", globalenv(), inherits = FALSE, ifnotfound = empty_record) else assign("output", value, globalenv())
}

result_of <- function(value) {
  output <- .GlobalEnv$output
  if (!is.null(script$ended)) {
    value <- script$last
    if (is.null(value) && is.null(output)) return(empty_record)
  }
  if (is.null(output)) return(value)
  if (is.environment(output)) output <- make_plain(output)
  if (identical(output, list())) output <- empty_record
  if (is.null(value) || (identical(value, list()) && is_record(output))) return(output)
  if (is_record(value) && is_record(output)) merge_over(output, value) else value
}

merge_over <- function(output, value) {
  value <- unclass(value)
  at <- match(names(value), names(output))
  output[at[!is.na(at)]] <- value[!is.na(at)]
  if (anyNA(at)) c(output, value[is.na(at)]) else output
}
