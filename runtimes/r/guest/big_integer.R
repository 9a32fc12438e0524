# An integer beyond 2^53 - 1 is kept as its digits. It can be compared for
# equality and passed on, and refuses what would silently round it.

new_big_integer <- function(digits) structure(digits, class = "big_integer")

refuse_big_integer <- function(operation) {
  stop(
    "`", operation, "` cannot be used on an integer beyond 2^53 - 1, which R would round; ",
    "use as.character() for its digits or as.numeric() to round it",
    call. = FALSE
  )
}

digits_of <- function(x) {
  if (!is.numeric(x)) return(as.character(unclass(x)))
  ifelse(x == trunc(x), sprintf("%.0f", as.double(x)), as.character(x))
}

big_integer_methods <- list(
  Ops = function(e1, e2) {
    switch(.Generic,
      "==" = digits_of(e1) == digits_of(e2),
      "!=" = digits_of(e1) != digits_of(e2),
      refuse_big_integer(.Generic)
    )
  },
  Math = function(x, ...) refuse_big_integer(.Generic),
  Summary = function(...) refuse_big_integer(.Generic),
  mean = function(x, ...) refuse_big_integer("mean"),
  xtfrm = function(x) refuse_big_integer("sort"),
  format = function(x, ...) format(unclass(x), justify = "right"),
  print = function(x, ...) {
    print(unclass(x), quote = FALSE)
    invisible(x)
  },
  c = function(...) {
    digits <- unlist(lapply(list(...), digits_of))
    if (all(is.na(digits) | grepl("^-?\\d+$", digits))) new_big_integer(digits) else digits
  },
  rep = function(x, ...) new_big_integer(NextMethod()),
  unique = function(x, ...) new_big_integer(NextMethod()),
  "[" = function(x, ...) new_big_integer(NextMethod()),
  "[[" = function(x, ...) new_big_integer(NextMethod()),
  # data.frame recycles classed text only if it is AsIs.
  as.data.frame = function(x, ..., nm = deparse1(substitute(x))) as.data.frame.vector(I(x), ..., nm = nm)
)
