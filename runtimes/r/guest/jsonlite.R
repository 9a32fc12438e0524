# The jsonlite functions that scripts commonly call, over the host's codec.

refuse_arguments <- function(name, ...) {
  if (...length() == 0L) return()
  extra <- c(...names(), "")[[1L]]
  stop("Petri's ", name, " does not support ", if (nzchar(extra)) paste0("the argument `", extra, "`") else "more arguments", call. = FALSE)
}

format_time <- function(x, style) {
  switch(style,
    string = format(x),
    ISO8601 = format(x, paste0("%Y-%m-%dT%H:%M:%S", if (isTRUE(attr(x, "tzone")[1L] %in% c("UTC", "GMT"))) "Z")),
    epoch = floor(as.numeric(x) * 1000)
  )
}

recast_frame <- function(x, style) {
  if (style == "columns") return(lapply(x, as_array))
  lapply(seq_len(nrow(x)), function(i) unname(lapply(x, function(column) if (is.list(column)) column[[i]] else unbox(column[i]))))
}

# nolint start: object_name_linter.
to_json <- function(x, dataframe = c("rows", "columns", "values"), matrix = c("rowmajor", "columnmajor"),
                    Date = c("ISO8601", "epoch"), POSIXt = c("string", "ISO8601", "epoch"), factor = c("string", "integer"),
                    null = c("list", "null"), na = c("default", "null", "string"), auto_unbox = FALSE, digits = 4,
                    pretty = FALSE, force = FALSE, ...) {
  refuse_arguments("toJSON", ...)
  styles <- list(
    frame = match.arg(dataframe), matrix = match.arg(matrix), date = match.arg(Date), time = match.arg(POSIXt), factor = match.arg(factor)
  )
  is_full <- is.null(digits) || is.na(digits)
  text <- ask(
    "to_json", make_plain(x, function(part) restyle(part, styles)), isTRUE(auto_unbox), match.arg(na), match.arg(null),
    is_full || inherits(digits, "AsIs"), if (is_full) 15L else as.integer(digits), if (isTRUE(pretty)) 2L else as.integer(pretty)
  )
  structure(text, class = "json")
}

from_json <- function(txt, simplifyVector = TRUE, simplifyDataFrame = simplifyVector, simplifyMatrix = simplifyVector,
                      flatten = FALSE, ...) {
  refuse_arguments("fromJSON", ...)
  if (!is.character(txt)) stop("fromJSON: txt must be JSON text", call. = FALSE)
  value <- ask("from_json", paste(txt, collapse = "\n"), isTRUE(simplifyVector))
  simplify_json(value, list(vectors = simplifyVector, frames = simplifyDataFrame, matrices = simplifyMatrix, flatten = flatten))
}
# nolint end

restyle <- function(x, styles) {
  if (is.matrix(x) && styles$matrix == "columnmajor") return(t(x))
  if (!is.object(x)) return(x)
  if (is.data.frame(x)) return(if (styles$frame == "rows") x else recast_frame(x, styles$frame))
  restyled <- if (inherits(x, "POSIXct")) {
    format_time(x, styles$time)
  } else if ((is.factor(x) && styles$factor == "integer") || (inherits(x, "Date") && styles$date == "epoch")) {
    as.vector(unclass(x))
  }
  if (is.null(restyled)) x else `class<-`(restyled, intersect(class(x), c("AsIs", "scalar")))
}

unbox <- function(x) {
  if (is.null(x)) return(x)
  if (!is.atomic(x) || length(x) != 1L) stop("unbox: x must be a vector of length one", call. = FALSE)
  structure(x, class = c("scalar", oldClass(x)))
}

is_json_scalar <- function(x) is.atomic(x) && length(x) == 1L && is.null(attr(x, "json_array"))

simplify_json <- function(x, wanted) {
  if (!is.list(x)) return(if (is.numeric(x) && length(x) == 0L) list() else `attr<-`(x, "json_array", NULL))
  if (is.null(names(x)) && length(x) > 0L) simplify_json_array(x, wanted) else lapply(x, simplify_json, wanted)
}

simplify_json_array <- function(x, wanted) {
  absent <- vapply(x, is.null, NA)
  if (wanted$frames && !all(absent) && all(absent | vapply(x, is_record, NA))) return(records_to_frame(x, wanted))
  if (wanted$vectors && all(absent | vapply(x, is_json_scalar, NA))) {
    x[absent] <- NA
    return(do.call(if (any(vapply(x, is.object, NA))) big_integer_methods$c else c, x))
  }
  nested <- !any(absent | vapply(x, is_json_scalar, NA))
  x <- lapply(x, simplify_json, wanted)
  if (wanted$matrices && nested) bind_arrays(x) else x
}

# Vectors of one length become a matrix, and matrices of one shape an array.
bind_arrays <- function(x) {
  shapes <- unique(lapply(x, function(part) if (is.atomic(part) && !is.object(part)) dim(part) %||% length(part)))
  if (length(shapes) != 1L || is.null(shapes[[1L]])) return(x)
  array(matrix(unlist(x), nrow = length(x), byrow = TRUE), c(length(x), shapes[[1L]]))
}

records_to_frame <- function(records, wanted) {
  keys <- unique(unlist(lapply(records, names)))
  within_column <- replace(wanted, c("vectors", "matrices"), list(TRUE, FALSE))
  columns <- lapply(keys, function(key) simplify_json_array(lapply(records, `[[`, key), within_column))
  names(columns) <- keys
  if (wanted$flatten) columns <- do.call(c, lapply(keys, function(key) flatten_column(columns[key])))
  rows <- columns[["_row"]]
  named <- is.character(rows) && !anyNA(rows) && !anyDuplicated(rows)
  if (named) columns[["_row"]] <- NULL
  structure(as.list(columns), class = "data.frame", row.names = if (named) rows else seq_along(records))
}

flatten_column <- function(column) {
  inner <- column[[1L]]
  if (is.data.frame(inner)) `names<-`(as.list(inner), paste(names(column), names(inner), sep = ".", recycle0 = TRUE)) else column
}

# library(jsonlite) finds it attached, and `jsonlite::` finds its namespace.
install_jsonlite <- function() {
  functions <- list(toJSON = to_json, fromJSON = from_json, unbox = unbox)
  about <- list2env(parent = baseenv(), list(
    spec = c(name = "jsonlite", version = "2.0.0"), path = "", imports = list(base = TRUE), lazydata = new.env(),
    exports = list2env(as.list(sapply(names(functions), identity))), S3methods = matrix(NA_character_, 0L, 4L)
  ))
  namespace <- list2env(c(functions, .__NAMESPACE__. = about, .__S3MethodsTable__. = new.env()), parent = baseenv())
  .Internal(registerNamespace("jsonlite", namespace))
  attach(functions, pos = 3L, name = "package:jsonlite", warn.conflicts = FALSE)
  .S3method("print", "json", function(x, ...) {
    cat(x, "\n")
    invisible(x)
  })
}
