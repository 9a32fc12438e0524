# Loads a script and runs it on an item. It runs in the global environment, as it
# would under Rscript, so that its classes and methods are found.

script <- new.env()

# Attached behind the global environment, where rm(list = ls()) does not reach.
given <- attach(NULL, name = "petri")

# The compiler takes about a second for this much. Larger scripts are left to the JIT.
max_compiled_bytes <- 24 * 1024

load_script <- function() {
  lines <- ask("source")
  script$file <- srcfilecopy("script", lines)
  parsed <- tryCatch(
    withCallingHandlers(parse(text = lines, srcfile = script$file), warning = function(w) invokeRestart("muffleWarning")),
    error = function(e) report_syntax_error(e, length(lines))
  )
  mentioned <- all.names(parsed, unique = TRUE)
  script$locks_context <- "ctx" %in% mentioned && !rebinds_context(lines)
  script$code <- as_block(parsed)
  preload_packages(lines)
  if (!any(c("for", "while", "repeat", "function") %in% mentioned)) return()
  if (sum(nchar(lines, "bytes")) > max_compiled_bytes) {
    compiler::enableJIT(3L)
    return()
  }
  # What is too deeply nested to compile can still be interpreted.
  try(silent = TRUE, script$code <- compiler::compile(script$code, globalenv(), list(suppressAll = TRUE)))
}

# `ctx$a <- 1` is an error, unless the script takes the name for something else.
rebinds_context <- function(lines) {
  any(grepl("(?<![\\w.$@])ctx\\s*(<<?-|in\\b)|(^|[;{])\\s*ctx\\s*=(?!=)|->\\s*ctx\\b|[\"']ctx[\"']", lines, perl = TRUE))
}

# The block reaches keep_last only if the script did not return.
as_block <- function(parsed) {
  statements <- as.list(parsed)
  lines <- attr(parsed, "srcref")
  if (length(statements) == 0L) statements <- lines <- list(NULL)
  last <- length(statements)
  statements[[last]] <- as.call(list(keep_last, as.call(list(withVisible, statements[[last]]))))
  structure(as.call(c(list(as.name("{")), statements)), srcref = c(lines[1L], lines), srcfile = script$file)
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
