# Requests to the host, which requests.go answers.

ask <- function(request, ...) {
  reply <- .Internal(unserialize(.Call(host_routine, request, list(...)), NULL))
  if (!is.null(reply[[4L]])) stop(reply[[4L]], call. = FALSE)
  reply[[5L]]
}

fail <- function(code, message, stack = "", line = 0L) {
  ask("fail", code, message, stack, as.integer(line))
}

is_record <- function(x) is.list(x) && !is.null(names(x)) && !is.data.frame(x) && !inherits(x, "POSIXlt")

is_text <- function(x) is.character(x) && length(x) == 1L && !is.na(x)

empty_record <- structure(list(), names = character())

as_array <- function(x) {
  if (is.atomic(x) && length(x) == 1L) attr(x, "json_array") <- TRUE
  x
}

# Replaces what the host cannot read in place, and passes every part through adapt.
make_plain <- function(x, adapt = identity, depth = 0L) {
  if (depth > 512L) stop("the value nests deeper than 512 levels", call. = FALSE)
  if (is.environment(x) && !isS4(x)) {
    x <- as.list.environment(x, sorted = TRUE)
    if (length(x) == 0L) x <- empty_record
  }
  if (inherits(x, "POSIXlt")) x <- as.POSIXct(x)
  if (typeof(x) == "pairlist") x <- as.list(x)
  if (is.list(x)) x <- `attributes<-`(lapply(unclass(x), make_plain, adapt, depth + 1L), attributes(x))
  adapt(x)
}
